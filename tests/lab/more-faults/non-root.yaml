# The pod must not run as root, and the image has no other user.
apiVersion: apps/v1
kind: Deployment
metadata: {name: wiki}
spec:
  selector:
    matchLabels: {app: wiki}
  template:
    metadata:
      labels: {app: wiki}
    spec:
      terminationGracePeriodSeconds: 1
      securityContext: {runAsNonRoot: true}
      containers:
      - name: app
        image: localhost:5000/app:1
