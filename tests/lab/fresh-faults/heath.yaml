# A CronJob whose every run fails.
apiVersion: batch/v1
kind: CronJob
metadata: {name: rates}
spec:
  schedule: '* * * * *'
  jobTemplate:
    spec:
      backoffLimit: 0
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
              echo "fetching rates"; echo "error: GET /v2/rates returned 401 Unauthorized"; exit 22
          restartPolicy: Never
