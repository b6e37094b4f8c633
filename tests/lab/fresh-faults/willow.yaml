# A policy lets only another app reach the database.
apiVersion: apps/v1
kind: Deployment
metadata: {name: mysql}
spec:
  selector:
    matchLabels: {app: mysql}
  template:
    metadata:
      labels: {app: mysql}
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
          trap exit TERM; httpd -f -p 3306 -h /tmp/www & wait
  replicas: 1
---
apiVersion: v1
kind: Service
metadata: {name: mysql}
spec:
  selector: {app: mysql}
  ports:
  - {port: 3306, targetPort: 3306}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: mysql-ingress}
spec:
  podSelector:
    matchLabels: {app: mysql}
  ingress:
  - from:
    - podSelector:
        matchLabels: {app: reports}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: billing}
spec:
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          cat >&2 <<'END'
          ERROR 2003 (HY000): Can't connect to MySQL server on 'mysql:3306' (110)
          END
          sleep 6; exit 1
        env:
        - {name: DB_HOST, value: mysql}
  replicas: 1
