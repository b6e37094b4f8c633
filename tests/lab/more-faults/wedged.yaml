# The process serves, then deadlocks and stays up. The state is in its memory, so a new pod starts well.
apiVersion: apps/v1
kind: Deployment
metadata: {name: dispatcher}
spec:
  selector:
    matchLabels: {app: dispatcher}
  template:
    metadata:
      labels: {app: dispatcher}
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
          httpd -f -p 8080 -h /tmp/www &
          echo "accepting work"
          until [ -e /tmp/jam ]; do sleep 3; done
          echo "ERROR deadlock detected: all 8 workers are blocked"
          kill $!
          exec sleep 2147483647
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
