# A PriorityClass is absent.
apiVersion: apps/v1
kind: Deployment
metadata: {name: payments}
spec:
  selector:
    matchLabels: {app: payments}
  template:
    metadata:
      labels: {app: payments}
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
      priorityClassName: business-critical
  replicas: 1
