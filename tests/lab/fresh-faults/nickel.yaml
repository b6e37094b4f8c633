# A non-root user cannot write where the program wants to.
apiVersion: apps/v1
kind: Deployment
metadata: {name: exporter}
spec:
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo $$ >/etc/exporter.pid || { sleep 6; exit 1; }
          trap exit TERM; sleep 1000000 & wait
      securityContext: {runAsUser: 10001}
  replicas: 1
