# A small memory-backed volume fills up.
apiVersion: apps/v1
kind: Deployment
metadata: {name: spooler}
spec:
  selector:
    matchLabels: {app: spooler}
  template:
    metadata:
      labels: {app: spooler}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          dd if=/dev/zero of=/spool/chunk bs=1M count=8 || { sleep 6; exit 1; }
        volumeMounts:
        - {name: s, mountPath: /spool}
      volumes:
      - name: s
        emptyDir: {medium: Memory, sizeLimit: 4Mi}
  replicas: 1
