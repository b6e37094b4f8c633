# Where teammates' acknowledgements, notes, refusals, actions, quarantines and `stop` meet. See docs/teammates.md.
# Bind one of the two Roles to each person, in this namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: watchstand
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: watchstand-team
  namespace: watchstand
  labels:
    watchstand.dev/protected: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: watchstand-team-read
  namespace: watchstand
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [watchstand-team]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: watchstand-team-write
  namespace: watchstand
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [watchstand-team]
  verbs: [get, patch]
