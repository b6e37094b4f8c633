# The sidecar is killed at its memory limit. The main container is fine.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: journal}
spec:
  selector:
    matchLabels: {app: journal}
  template:
    metadata:
      labels: {app: journal}
    spec:
      terminationGracePeriodSeconds: 1
      initContainers:
      - name: shipper
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          sleep 10
          exec dd if=/dev/zero of=/dev/null bs=40M count=1
        restartPolicy: Always
        resources:
          limits: {memory: 20Mi}
      containers:
      - name: app
        image: localhost:5000/app:1
        resources:
          limits: {memory: 64Mi}
