# The pods must spread over a label that no node has.
apiVersion: apps/v1
kind: Deployment
metadata: {name: router}
spec:
  selector:
    matchLabels: {app: router}
  template:
    metadata:
      labels: {app: router}
    spec:
      terminationGracePeriodSeconds: 1
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: example.com/rack
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: router}
      containers:
      - name: app
        image: localhost:5000/app:1
