# What Watchstand needs to act, on top of read.yaml. Bind `watchstand-act` only in the namespaces
# where it may change things, and drop the rules of actions that you do not want.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchstand-act
rules:
# restart_pod
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
# rollout_restart, the rollbacks, scale_workload, set_resources, set_image; edit_fields and revert_change on a workload
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [patch]
# suspend_cronjob, resume_cronjob
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [patch]
# delete_job, run_cronjob
- apiGroups: [batch]
  resources: [jobs]
  verbs: [delete, create]
# The record of each write, which other operators' cooldowns count, and the turns that keep two machines apart
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
# cordon_node and uncordon_node. This takes a ClusterRoleBinding. A node's Events live in the `default` namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchstand-act-nodes
rules:
- apiGroups: [""]
  resources: [nodes]
  verbs: [patch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, list]
---
# drain_node, on top of watchstand-act-nodes. This takes a ClusterRoleBinding, since a node's pods are in any namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchstand-act-drain
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
---
# edit_fields and revert_change on what is not a workload. Roles and their bindings are left out:
# reverting those takes an administrator.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchstand-act-config
rules:
- apiGroups: [""]
  resources: [services, configmaps, resourcequotas, limitranges]
  verbs: [patch, create, delete]
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [patch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses, networkpolicies]
  verbs: [patch, create, delete]
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes, grpcroutes]
  verbs: [get, patch, create, delete]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [patch, create, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [patch, create, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
# pause_sync, resume_sync and abort_rollout. Bind it where the Applications, Flux objects and Rollouts are.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchstand-act-gitops
rules:
- apiGroups: [argoproj.io]
  resources: [applications, rollouts]
  verbs: [get, list, patch]
- apiGroups: [argoproj.io]
  resources: [rollouts/status]
  verbs: [patch]
- apiGroups: [argoproj.io]
  resources: [applicationsets]
  verbs: [get]
- apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
  resources: [kustomizations, helmreleases]
  verbs: [get, patch]
- apiGroups: [source.toolkit.fluxcd.io]
  resources: [gitrepositories, ocirepositories, helmrepositories, helmcharts, buckets]
  verbs: [get]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [create, list]
