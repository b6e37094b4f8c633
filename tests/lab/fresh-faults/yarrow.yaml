# An init container waits for a Service that does not exist.
apiVersion: apps/v1
kind: Deployment
metadata: {name: blog}
spec:
  selector:
    matchLabels: {app: blog}
  template:
    metadata:
      labels: {app: blog}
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
      initContainers:
      - name: wait-for-db
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          until nslookup blog-db.yarrow.svc.cluster.local >/dev/null 2>&1; do echo "waiting for blog-db"; sleep 8; done
  replicas: 1
