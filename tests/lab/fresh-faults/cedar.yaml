# A rollout added a node selector that matches nothing.
apiVersion: apps/v1
kind: Deployment
metadata: {name: geo}
spec:
  selector:
    matchLabels: {app: geo}
  template:
    metadata:
      labels: {app: geo}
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
  replicas: 1
