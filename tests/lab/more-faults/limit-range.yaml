# The container asks for more memory than the LimitRange allows.
apiVersion: v1
kind: LimitRange
metadata: {name: ceiling}
spec:
  limits:
  - type: Container
    max: {memory: 128Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: indexer}
spec:
  selector:
    matchLabels: {app: indexer}
  template:
    metadata:
      labels: {app: indexer}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        resources:
          limits: {memory: 512Mi}
