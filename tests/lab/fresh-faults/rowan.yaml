# An exec probe runs a program that the image lacks.
apiVersion: apps/v1
kind: Deployment
metadata: {name: broker}
spec:
  selector:
    matchLabels: {app: broker}
  template:
    metadata:
      labels: {app: broker}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          trap exit TERM; sleep 1000000 & wait
        readinessProbe:
          exec:
            command: [/bin/grpc_health_probe, '-addr=:50051']
          periodSeconds: 10
  replicas: 1
