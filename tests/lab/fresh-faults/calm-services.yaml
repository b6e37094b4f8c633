# Services that rightly have no pods.
apiVersion: v1
kind: Service
metadata: {name: legacy}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: v1
kind: Service
metadata: {name: manual}
spec:
  ports:
  - {port: 80}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: night}
spec:
  selector:
    matchLabels: {app: night}
  template:
    metadata:
      labels: {app: night}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          trap exit TERM; sleep 1000000 & wait
  replicas: 0
---
apiVersion: v1
kind: Service
metadata: {name: night}
spec:
  selector: {app: night}
  ports:
  - {port: 80, targetPort: 80}
