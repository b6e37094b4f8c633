# Two replicas may not share a node, and there is one node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: broker}
spec:
  replicas: 2
  selector:
    matchLabels: {app: broker}
  template:
    metadata:
      labels: {app: broker}
    spec:
      terminationGracePeriodSeconds: 1
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: broker}
      containers:
      - name: app
        image: localhost:5000/app:1
