# The node selector has a typing error in its value.
apiVersion: apps/v1
kind: Deployment
metadata: {name: encoder}
spec:
  selector:
    matchLabels: {app: encoder}
  template:
    metadata:
      labels: {app: encoder}
    spec:
      terminationGracePeriodSeconds: 1
      nodeSelector: {kubernetes.io/os: linx}
      containers:
      - name: app
        image: localhost:5000/app:1
