# One upstream of two is gone, and nginx serves every request from the other.
apiVersion: apps/v1
kind: Deployment
metadata: {name: edge}
spec:
  selector:
    matchLabels: {app: edge}
  template:
    metadata:
      labels: {app: edge}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: edge
        image: localhost:5000/software:1
        command:
        - bash
        - -c
        - |
          cat >/tmp/n.conf <<'END'
          daemon off; error_log /dev/stderr warn; events {}
          http {
          access_log /dev/stdout;
          upstream u { server 127.0.0.1:9001 fail_timeout=5s; server 127.0.0.1:9002; }
          server { listen 9002; access_log off; root /tmp/www; }
          server { listen 8080; location / { proxy_pass http://u; } }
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
metadata: {name: edge}
spec:
  selector: {app: edge}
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
          while :; do for p in /; do curl -s -o /dev/null -m 3 "$URL$p"; sleep 0.5; done; done
        env:
        - {name: URL, value: 'http://edge:8080'}
