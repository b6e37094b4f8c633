# The process ends with success, again and again.
apiVersion: apps/v1
kind: Deployment
metadata: {name: seeder}
spec:
  selector:
    matchLabels: {app: seeder}
  template:
    metadata:
      labels: {app: seeder}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo "seeded 12 rows"; sleep 6
  replicas: 1
