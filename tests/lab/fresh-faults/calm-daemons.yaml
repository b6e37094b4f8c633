# A DaemonSet that no node matches, a suspended Job and a paused Deployment.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: gpu-agent}
spec:
  selector:
    matchLabels: {app: gpu-agent}
  template:
    metadata:
      labels: {app: gpu-agent}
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
      nodeSelector: {gpu: 'true'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: later}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: later}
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
      restartPolicy: Never
  suspend: true
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: frozen}
spec:
  selector:
    matchLabels: {app: frozen}
  template:
    metadata:
      labels: {app: frozen}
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
  replicas: 1
