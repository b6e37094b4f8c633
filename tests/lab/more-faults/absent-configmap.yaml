# The container reads its environment from a ConfigMap whose name is misspelt.
apiVersion: v1
kind: ConfigMap
metadata: {name: mailer-settings}
data: {SENDER: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mailer}
spec:
  selector:
    matchLabels: {app: mailer}
  template:
    metadata:
      labels: {app: mailer}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        envFrom:
        - configMapRef: {name: mailer-setting}
