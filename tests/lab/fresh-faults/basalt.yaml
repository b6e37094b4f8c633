# A rollout lowered the memory limit of a StatefulSet.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: queue}
spec:
  selector:
    matchLabels: {app: queue}
  template:
    metadata:
      labels: {app: queue}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          sleep 2; x=$(head -c 24m /dev/zero | tr "\0" a); trap exit TERM; sleep 1000000 & wait
        resources:
          limits: {memory: 256Mi}
  replicas: 1
  serviceName: queue
