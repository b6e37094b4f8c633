# Something guesses at logins that do not exist, while the real client works.
apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: db
        image: localhost:5000/software:1
        command: [start-postgres]
        env:
        - {name: PGDATA, value: /tmp/pg}
        - {name: APP_PASSWORD, value: lab-only-one}
        readinessProbe:
          tcpSocket: {port: 5432}
          periodSeconds: 5
          timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec:
  selector: {app: db}
  ports:
  - {port: 5432}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: orders}
spec:
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: orders
        image: localhost:5000/software:1
        command:
        - python3
        - -c
        - |
          import os, time, logging, psycopg2
          logging.basicConfig(level="INFO", format="%(asctime)s %(levelname)s %(message)s")
          while True:
              try:
                  db = psycopg2.connect(os.environ["DATABASE_URL"]); db.autocommit = True; break
              except psycopg2.OperationalError:
                  logging.exception("cannot connect to the database, retrying"); time.sleep(2)
          while True:
              db.cursor().execute("SELECT * FROM items"); logging.info("priced a basket"); time.sleep(1)
        env:
        - {name: DATABASE_URL, value: 'postgres://app:lab-only-one@db:5432/shop'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: audit}
spec:
  selector:
    matchLabels: {app: audit}
  template:
    metadata:
      labels: {app: audit}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: audit
        image: localhost:5000/software:1
        command:
        - bash
        - -c
        - |
          while :; do for u in admin root test; do PGPASSWORD=x psql -h db -U $u -c '' 2>/dev/null; sleep 7; done; done
