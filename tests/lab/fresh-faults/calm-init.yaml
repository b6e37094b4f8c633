# An init container that needed a second try, and a long Job.
apiVersion: apps/v1
kind: Deployment
metadata: {name: retry}
spec:
  selector:
    matchLabels: {app: retry}
  template:
    metadata:
      labels: {app: retry}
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
      - name: init
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          [ -e /s/tried ] || { touch /s/tried; exit 1; }
        volumeMounts:
        - {name: s, mountPath: /s}
      volumes:
      - name: s
        emptyDir: {}
  replicas: 1
---
apiVersion: batch/v1
kind: Job
metadata: {name: long}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: long}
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
