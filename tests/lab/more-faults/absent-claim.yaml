# The volume names a claim that does not exist. One with nearly that name does.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gallery-local}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: gallery-local
  resources:
    requests: {storage: 1Gi}
---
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
      volumes:
      - name: files
        persistentVolumeClaim: {claimName: upload}
      containers:
      - name: app
        image: localhost:5000/app:1
        volumeMounts:
        - {name: files, mountPath: /files}
