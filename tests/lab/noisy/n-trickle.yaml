# One request in eighty ends in a trace.
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: api
        image: localhost:5000/software:1
        command:
        - bash
        - -c
        - |
          cd /tmp; cat >a.py <<'END'
          import flask, itertools, logging
          app = flask.Flask('shop'); count = itertools.count(1)
          app.get("/")(lambda: {"ratio": 1 / (next(count) % 80)})
          END
          exec gunicorn -b :8080 --access-logfile -  a:app
        readinessProbe:
          tcpSocket: {port: 8080}
          periodSeconds: 5
          timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  selector: {app: api}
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
          while :; do for p in /; do curl -s -o /dev/null -m 3 "$URL$p"; sleep 0.25; done; done
        env:
        - {name: URL, value: 'http://api:8080'}
