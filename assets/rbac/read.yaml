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
