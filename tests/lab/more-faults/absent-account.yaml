# The pod names a ServiceAccount that does not exist.
apiVersion: v1
kind: ServiceAccount
metadata: {name: syncbot}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: syncer}
spec:
  selector:
    matchLabels: {app: syncer}
  template:
    metadata:
      labels: {app: syncer}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: sync-bot
      containers:
      - name: app
        image: localhost:5000/app:1
