# An init container pulls from a private registry with a pull secret that does not exist.
apiVersion: apps/v1
kind: Deployment
metadata: {name: portal}
spec:
  selector:
    matchLabels: {app: portal}
  template:
    metadata:
      labels: {app: portal}
    spec:
      terminationGracePeriodSeconds: 1
      imagePullSecrets:
      - name: regcred
      initContainers:
      - name: assets
        image: registry.invalid/team/assets:4
      containers:
      - name: app
        image: localhost:5000/app:1
