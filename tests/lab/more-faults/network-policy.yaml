# A NetworkPolicy keeps the client from a healthy Service. The lab enforces none, so the client only reports the time-out.
apiVersion: apps/v1
kind: Deployment
metadata: {name: rates}
spec:
  selector:
    matchLabels: {app: rates}
  template:
    metadata:
      labels: {app: rates}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          exec httpd -f -p 8080 -h /tmp/www
---
apiVersion: v1
kind: Service
metadata: {name: rates}
spec:
  selector: {app: rates}
  ports:
  - {port: 8080, targetPort: 8080}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-frontend}
spec:
  podSelector:
    matchLabels: {app: rates}
  ingress:
  - from:
    - podSelector:
        matchLabels: {app: frontend}
---
apiVersion: batch/v1
kind: Job
metadata: {name: reconcile}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: reconcile}
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          cat <<'LOG'
          Get "http://rates:8080/today": dial tcp rates:8080: i/o timeout
          LOG
          exit 1
