# Every run of a CronJob fails.
apiVersion: batch/v1
kind: CronJob
metadata: {name: rollup}
spec:
  schedule: '* * * * *'
  failedJobsHistoryLimit: 2
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels: {app: rollup}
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
              ERROR: division by zero in daily_rollup
              LOG
              exit 1
