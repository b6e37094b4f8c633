# A Job runs past its deadline.
apiVersion: batch/v1
kind: Job
metadata: {name: backfill}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: backfill}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo "batch 1 of 4000"; trap exit TERM; sleep 1000000 & wait
      restartPolicy: Never
  activeDeadlineSeconds: 10
