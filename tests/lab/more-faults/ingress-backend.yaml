# The Ingress names a Service that does not exist.
apiVersion: apps/v1
kind: Deployment
metadata: {name: landingpage}
spec:
  selector:
    matchLabels: {app: landingpage}
  template:
    metadata:
      labels: {app: landingpage}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
---
apiVersion: v1
kind: Service
metadata: {name: landingpage}
spec:
  selector: {app: landingpage}
  ports:
  - {port: 80, targetPort: 8080}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site}
spec:
  rules:
  - http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service: {name: landing-page, port: {number: 80}}
