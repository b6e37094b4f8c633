# The ConfigMap lacks the key that an init container names.
apiVersion: v1
kind: ConfigMap
metadata: {name: options}
data: {log-level: info}
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: seed}
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      initContainers:
      - name: prepare
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          true
        env:
        - name: LEVEL
          valueFrom:
            configMapKeyRef: {name: options, key: log_level}
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          true
