# A postStart hook fails.
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          trap exit TERM; sleep 1000000 & wait
        lifecycle:
          postStart:
            exec:
              command: [sh, -c, sleep 4; /opt/register.sh]
  replicas: 1
