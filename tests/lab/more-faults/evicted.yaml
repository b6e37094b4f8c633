# The pod writes more to an emptyDir than its size limit allows, and is evicted.
apiVersion: batch/v1
kind: Job
metadata: {name: export}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: export}
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      volumes:
      - name: scratch
        emptyDir: {sizeLimit: 1Mi}
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          head -c 3000000 /dev/zero >/scratch/dump
          exec sleep 3600
        volumeMounts:
        - {name: scratch, mountPath: /scratch}
