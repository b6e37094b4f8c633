# A required variable is absent, and a near miss is set.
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
        command:
        - sh
        - -c
        - |
          cat >&2 <<'END'
          Traceback (most recent call last):
            File "/app/main.py", line 7, in <module>
              host = os.environ["SMTP_HOST"]
            File "<frozen os>", line 679, in __getitem__
          KeyError: 'SMTP_HOST'
          END
          sleep 6; exit 1
        env:
        - {name: SMTP_HOSTNAME, value: relay}
  replicas: 1
