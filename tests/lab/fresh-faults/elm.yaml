# A ConfigMap volume lists a key that is absent.
apiVersion: apps/v1
kind: Deployment
metadata: {name: flags}
spec:
  selector:
    matchLabels: {app: flags}
  template:
    metadata:
      labels: {app: flags}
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
        - {name: d, mountPath: /conf}
      volumes:
      - name: d
        configMap:
          name: flags
          items:
          - {key: flags.yaml, path: f}
  replicas: 1
---
apiVersion: v1
kind: ConfigMap
metadata: {name: flags}
data: {flags.yml: 'a: 1'}
