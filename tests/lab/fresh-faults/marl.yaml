# The root file system is read-only, and the program writes to it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: uploader}
spec:
  selector:
    matchLabels: {app: uploader}
  template:
    metadata:
      labels: {app: uploader}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          mkdir /uploads || { sleep 6; exit 1; }
          trap exit TERM; sleep 1000000 & wait
        securityContext: {readOnlyRootFilesystem: true}
  replicas: 1
