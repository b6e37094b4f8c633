# The process finishes its work and exits 0, which a Deployment does not expect.
apiVersion: apps/v1
kind: Deployment
metadata: {name: greeter}
spec:
  selector:
    matchLabels: {app: greeter}
  template:
    metadata:
      labels: {app: greeter}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo "greeted everyone"
          sleep 2
