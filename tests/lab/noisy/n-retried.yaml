# One call in twelve gets a 503, and succeeds when it is tried again.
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
      - name: rates
        image: localhost:5000/software:1
        command:
        - bash
        - -c
        - |
          cd /tmp; cat >a.py <<'END'
          import flask, itertools, logging
          app = flask.Flask('shop'); count = itertools.count(1)
          app.get("/")(lambda: ("busy", 503) if next(count) % 12 == 0 else "ok")
          END
          exec gunicorn -b :8080 --access-logfile -  a:app
        readinessProbe:
          tcpSocket: {port: 8080}
          periodSeconds: 5
          timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: rates}
spec:
  selector: {app: rates}
  ports:
  - {port: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quotes}
spec:
  selector:
    matchLabels: {app: quotes}
  template:
    metadata:
      labels: {app: quotes}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: quotes
        image: localhost:5000/software:1
        command:
        - python3
        - -c
        - |
          import logging, os, time, requests
          logging.basicConfig(level="INFO", format="%(asctime)s %(levelname)s %(message)s"); time.sleep(15)
          while True:
              for attempt in (1, 2, 3):
                  try:
                      requests.get(os.environ["RATES_URL"]).raise_for_status(); logging.info("quote sent"); break
                  except requests.RequestException as error:
                      logging.warning("attempt %d of 3 failed: %s", attempt, error)
              time.sleep(0.5)
        env:
        - {name: RATES_URL, value: 'http://rates:8080/'}
