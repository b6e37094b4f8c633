# A new image panics. The revision before it ran well.
apiVersion: apps/v1
kind: Deployment
metadata: {name: ranker}
spec:
  selector:
    matchLabels: {app: ranker}
  template:
    metadata:
      labels: {app: ranker}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          if [ "$RELEASE" = 2 ]; then
            sleep 10
            echo "thread 'main' panicked at src/rank.rs:41:18:"
            echo 'called `Option::unwrap()` on a `None` value'
            exit 101
          fi
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          exec httpd -f -p 8080 -h /tmp/www
        env:
        - {name: RELEASE, value: '1'}
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
