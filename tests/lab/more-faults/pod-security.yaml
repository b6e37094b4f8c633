# The namespace enforces a Pod Security level that the pod breaks.
apiVersion: v1
kind: Namespace
metadata:
  name: pod-security
  labels: {pod-security.kubernetes.io/enforce: baseline}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sniffer}
spec:
  selector:
    matchLabels: {app: sniffer}
  template:
    metadata:
      labels: {app: sniffer}
    spec:
      terminationGracePeriodSeconds: 1
      hostPID: true
      containers:
      - name: app
        image: localhost:5000/app:1
