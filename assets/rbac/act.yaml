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
# rollout_restart, the rollbacks, scale_workload, set_resources, set_image
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [patch]
# suspend_cronjob
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [patch]
# delete_job
- apiGroups: [batch]
  resources: [jobs]
  verbs: [delete]
# The record of each write, which other operators' cooldowns count
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
# cordon_node. This takes a ClusterRoleBinding. A node's Events live in the `default` namespace.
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
