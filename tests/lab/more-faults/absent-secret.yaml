# A volume names a Secret that does not exist.
apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy}
spec:
  selector:
    matchLabels: {app: proxy}
  template:
    metadata:
      labels: {app: proxy}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: tls
        secret: {secretName: proxy-tls}
      containers:
      - name: app
        image: localhost:5000/app:1
        volumeMounts:
        - {name: tls, mountPath: /tls}
