# A Python program reads a variable that the manifest spells otherwise.
apiVersion: batch/v1
kind: Job
metadata: {name: digest}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: digest}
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
          Traceback (most recent call last):
            File "/app/main.py", line 4, in <module>
              host = os.environ["SMTP_HOST"]
            File "<frozen os>", line 714, in __getitem__
          KeyError: 'SMTP_HOST'
          LOG
          exit 1
        env:
        - {name: SMTP_HOSTNAME, value: mail}
