# An init container is killed for memory.
apiVersion: apps/v1
kind: Deployment
metadata: {name: indexer}
spec:
  selector:
    matchLabels: {app: indexer}
  template:
    metadata:
      labels: {app: indexer}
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
      initContainers:
      - name: warm-cache
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo warming; sleep 3; head -c 200m /dev/zero | tail
        resources:
          limits: {memory: 20Mi}
  replicas: 1
