# A cache that evicts at its limit and warns about the kernel.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache}
spec:
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: cache
        image: localhost:5000/software:1
        command: [redis-server, --protected-mode, 'no', --maxmemory, 2mb, --maxmemory-policy, allkeys-lru, --dir, /tmp, --save, 15 1]
        readinessProbe:
          tcpSocket: {port: 6379}
          periodSeconds: 5
          timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: cache}
spec:
  selector: {app: cache}
  ports:
  - {port: 6379}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: warmer}
spec:
  selector:
    matchLabels: {app: warmer}
  template:
    metadata:
      labels: {app: warmer}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: warmer
        image: localhost:5000/software:1
        command:
        - python3
        - -c
        - |
          import itertools, os, time, redis
          time.sleep(10); cache = redis.from_url(os.environ["REDIS_URL"])
          for n in itertools.count():
              cache.set(n, os.urandom(90000)); print(f"level=warn msg=\"cache miss, key not found\" key={n} errors=0"); time.sleep(1)
        env:
        - {name: REDIS_URL, value: 'redis://cache:6379'}
