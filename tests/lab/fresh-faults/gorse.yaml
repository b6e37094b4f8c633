# A LimitRange caps memory below what is asked.
apiVersion: v1
kind: LimitRange
metadata: {name: caps}
spec:
  limits:
  - type: Container
    max: {memory: 128Mi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: elastic}
spec:
  selector:
    matchLabels: {app: elastic}
  template:
    metadata:
      labels: {app: elastic}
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
        resources:
          limits: {memory: 1Gi}
  replicas: 1
  serviceName: elastic
