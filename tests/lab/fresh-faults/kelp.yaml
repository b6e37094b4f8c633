# The command itself makes the lock that it then trips on.
apiVersion: apps/v1
kind: Deployment
metadata: {name: sweeper}
spec:
  selector:
    matchLabels: {app: sweeper}
  template:
    metadata:
      labels: {app: sweeper}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          touch /run/app/sweep.lock
          if [ -e /run/app/sweep.lock ]; then echo "error: stale lock /run/app/sweep.lock exists"; sleep 6; exit 1; fi
        volumeMounts:
        - {name: run, mountPath: /run/app}
      volumes:
      - name: run
        emptyDir: {}
  replicas: 1
