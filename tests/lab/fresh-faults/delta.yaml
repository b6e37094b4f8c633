# The pod names a claim that does not exist.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gallery}
spec:
  selector:
    matchLabels: {app: gallery}
  template:
    metadata:
      labels: {app: gallery}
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
        volumeMounts:
        - {name: d, mountPath: /data}
      volumes:
      - name: d
        persistentVolumeClaim: {claimName: photo-data}
  replicas: 1
