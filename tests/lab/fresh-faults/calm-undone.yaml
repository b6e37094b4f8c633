# A bad rollout that was undone.
apiVersion: apps/v1
kind: Deployment
metadata: {name: site}
spec:
  selector:
    matchLabels: {app: site}
  template:
    metadata:
      labels: {app: site}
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
