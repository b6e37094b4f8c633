# A hostPath volume must be a directory that the node does not have.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: collector}
spec:
  selector:
    matchLabels: {app: collector}
  template:
    metadata:
      labels: {app: collector}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: in
        hostPath: {path: /srv/telemetry, type: Directory}
      containers:
      - name: app
        image: localhost:5000/app:1
        volumeMounts:
        - {name: in, mountPath: /in}
