# The program dies with no word.
apiVersion: apps/v1
kind: Deployment
metadata: {name: native}
spec:
  selector:
    matchLabels: {app: native}
  template:
    metadata:
      labels: {app: native}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          sleep 6; exit 139
  replicas: 1
