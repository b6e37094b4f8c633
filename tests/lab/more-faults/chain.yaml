# The front waits for a database whose image does not exist. That is one incident, the database's.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres}
spec:
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:16
---
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec:
  selector: {app: postgres}
  ports:
  - {port: 5432, targetPort: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: front}
spec:
  selector:
    matchLabels: {app: front}
  template:
    metadata:
      labels: {app: front}
    spec:
      terminationGracePeriodSeconds: 1
      initContainers:
      - name: wait
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          until timeout 3 wget -q -O /dev/null http://postgres:5432/; do sleep 15; done
      containers:
      - name: app
        image: localhost:5000/app:1
