# The service account may not list pods.
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  selector:
    matchLabels: {app: operator}
  template:
    metadata:
      labels: {app: operator}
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
          F0301 03:00:00.000000       1 main.go:61] failed to start: pods is forbidden: User "system:serviceaccount:thyme:default" cannot list resource "pods" in API group "" in the namespace "thyme"
          END
          sleep 6; exit 255
  replicas: 1
