# Absent references that are optional.
apiVersion: apps/v1
kind: Deployment
metadata: {name: tolerant}
spec:
  selector:
    matchLabels: {app: tolerant}
  template:
    metadata:
      labels: {app: tolerant}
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
        envFrom:
        - configMapRef: {name: extra, optional: true}
        volumeMounts:
        - {name: s, mountPath: /s}
      volumes:
      - name: s
        secret: {secretName: extra, optional: true}
      imagePullSecrets:
      - {name: unused}
  replicas: 1
