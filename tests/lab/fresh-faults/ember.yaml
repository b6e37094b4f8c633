# A Node service calls a name with a slip in it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: redis-master}
spec:
  selector:
    matchLabels: {app: redis-master}
  template:
    metadata:
      labels: {app: redis-master}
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
          trap exit TERM; httpd -f -p 6379 -h /tmp/www & wait
  replicas: 1
---
apiVersion: v1
kind: Service
metadata: {name: redis-master}
spec:
  selector: {app: redis-master}
  ports:
  - {port: 6379, targetPort: 6379}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          cat >&2 <<'END'
          node:events:496
                throw er; // Unhandled 'error' event
                ^

          Error: getaddrinfo ENOTFOUND redis-mastr
              at GetAddrInfoReqWrap.onlookupall [as oncomplete] (node:dns:120:26) {
            errno: -3008,
            code: 'ENOTFOUND',
            hostname: 'redis-mastr'
          }

          Node.js v20.11.1
          END
          sleep 6; exit 1
        env:
        - {name: REDIS_URL, value: 'redis://redis-mastr:6379'}
  replicas: 1
