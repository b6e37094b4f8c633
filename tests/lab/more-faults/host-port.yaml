# Two replicas want the same host port of the one node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: syslog}
spec:
  replicas: 2
  selector:
    matchLabels: {app: syslog}
  template:
    metadata:
      labels: {app: syslog}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        ports:
        - {containerPort: 514, hostPort: 31514}
