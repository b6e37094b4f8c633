# A Job runs longer than its deadline allows.
apiVersion: batch/v1
kind: Job
metadata: {name: compact}
spec:
  activeDeadlineSeconds: 10
  template:
    metadata:
      labels: {app: compact}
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
          echo compacting
          exec sleep 600
