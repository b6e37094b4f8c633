# The caller uses a port that the healthy Service does not have.
apiVersion: apps/v1
kind: Deployment
metadata: {name: rabbit}
spec:
  selector:
    matchLabels: {app: rabbit}
  template:
    metadata:
      labels: {app: rabbit}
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
          trap exit TERM; httpd -f -p 5672 -h /tmp/www & wait
  replicas: 1
---
apiVersion: v1
kind: Service
metadata: {name: rabbit}
spec:
  selector: {app: rabbit}
  ports:
  - {port: 5672, targetPort: 5672}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: notifier}
spec:
  selector:
    matchLabels: {app: notifier}
  template:
    metadata:
      labels: {app: notifier}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - "cat >&2 <<'END'\npanic: dial tcp rabbit:5671: i/o timeout\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:31\
          \ +0x1d4\nEND\nsleep 6; exit 2\n"
        env:
        - {name: AMQP_ADDR, value: 'rabbit:5671'}
  replicas: 1
