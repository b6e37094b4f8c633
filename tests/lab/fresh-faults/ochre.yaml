# Two containers of one pod bind the same port.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          trap exit TERM; httpd -f -p 8080 -h /tmp/www & wait
        ports:
        - {containerPort: 8080}
      - name: metrics
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          sleep 5; httpd -f -p 8080
  replicas: 1
