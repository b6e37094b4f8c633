# The program writes to a root filesystem that the security context makes read-only.
apiVersion: batch/v1
kind: Job
metadata: {name: render}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: render}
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
          touch /tmp/page.html
        securityContext: {readOnlyRootFilesystem: true}
