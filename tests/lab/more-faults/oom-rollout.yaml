# A rollout lowers the memory limit below what the program needs.
apiVersion: apps/v1
kind: Deployment
metadata: {name: quotes}
spec:
  selector:
    matchLabels: {app: quotes}
  template:
    metadata:
      labels: {app: quotes}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          sleep 3
          dd if=/dev/zero of=/dev/null bs=30M count=1 2>/dev/null || exit
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          exec httpd -f -p 8080 -h /tmp/www
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
        resources:
          limits: {memory: 96Mi}
