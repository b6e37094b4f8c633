# A static site that scanners probe more often than people visit.
apiVersion: apps/v1
kind: Deployment
metadata: {name: site}
spec:
  selector:
    matchLabels: {app: site}
  template:
    metadata:
      labels: {app: site}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: site
        image: localhost:5000/software:1
        command:
        - bash
        - -c
        - |
          cat >/tmp/n.conf <<'END'
          daemon off; error_log /dev/stderr warn; events {}
          http {
          access_log /dev/stdout;
          server { listen 8080; root /tmp/www; location /private { deny all; } }
          }
          END
          mkdir -p /tmp/www; echo hi >/tmp/www/index.html; exec nginx -c /tmp/n.conf
        readinessProbe:
          tcpSocket: {port: 8080}
          periodSeconds: 5
          timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: site}
spec:
  selector: {app: site}
  ports:
  - {port: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: load}
spec:
  selector:
    matchLabels: {app: load}
  template:
    metadata:
      labels: {app: load}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: load
        image: localhost:5000/software:1
        command:
        - bash
        - -c
        - |
          while :; do for p in / /.env /wp-login.php /private /.git/config /; do curl -s -o /dev/null -m 3 "$URL$p"; sleep 0.5; done; done
        env:
        - {name: URL, value: 'http://site:8080'}
