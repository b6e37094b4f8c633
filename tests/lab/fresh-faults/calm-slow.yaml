# A slow start that its startup probe allows.
apiVersion: apps/v1
kind: Deployment
metadata: {name: warehouse}
spec:
  selector:
    matchLabels: {app: warehouse}
  template:
    metadata:
      labels: {app: warehouse}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          trap exit TERM; sleep 100000 & wait
        startupProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 600
          failureThreshold: 1000
  replicas: 1
