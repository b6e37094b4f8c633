# What Watchstand needs to detect and investigate. It holds no right to Secrets, and none to write.
# Bind `watchstand-read` in the namespaces to be watched, or cluster-wide. `watchstand-read-cluster`
# is optional, and takes a ClusterRoleBinding. See docs/safety.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchstand-read
rules:
- apiGroups: [""]
  resources: [pods, events, services, persistentvolumeclaims, configmaps, serviceaccounts, resourcequotas, limitranges]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets, daemonsets, controllerrevisions]
  verbs: [get, list, watch]
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [get, list, watch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses, networkpolicies]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes, grpcroutes, gateways]
  verbs: [get, list, watch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  verbs: [get, list, watch]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [get, list]
# Bound in a namespace, this reaches that namespace only: its labels may mark it protected.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
---
# `nodes/proxy` is left out on purpose. It would add the kubelet's usage figures, but it also lets
# its holder run commands in any pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchstand-read-cluster
rules:
- apiGroups: [""]
  resources: [nodes, namespaces, persistentvolumes]
  verbs: [get, list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  verbs: [get, list, watch]
- apiGroups: [metrics.k8s.io]
  resources: [nodes]
  verbs: [get, list]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  verbs: [get, list, watch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles, clusterrolebindings]
  verbs: [get, list, watch]
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [get, list, watch]
---
# The custom resources that Watchstand knows by name. It is optional. Add the groups of your own operators.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchstand-read-custom
rules:
- apiGroups:
  - acme.cert-manager.io
  - argoproj.io
  - bitnami.com
  - ceph.rook.io
  - cert-manager.io
  - external-secrets.io
  - gateway.networking.k8s.io
  - helm.toolkit.fluxcd.io
  - karpenter.sh
  - keda.sh
  - kustomize.toolkit.fluxcd.io
  - operators.coreos.com
  - postgresql.cnpg.io
  - secrets.hashicorp.com
  - snapshot.storage.k8s.io
  - source.toolkit.fluxcd.io
  - velero.io
  resources: ["*"]
  verbs: [get, list, watch]
