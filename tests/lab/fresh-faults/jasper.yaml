# The bad file is on an emptyDir, but an init container writes it for every new pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: router}
spec:
  selector:
    matchLabels: {app: router}
  template:
    metadata:
      labels: {app: router}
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
          FATAL cannot parse /work/routes.json: unexpected end of JSON input; restart the pod to recover
          END
          sleep 6; exit 1
        volumeMounts:
        - {name: work, mountPath: /work}
      initContainers:
      - name: render
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          echo '{"routes": [' >/work/routes.json
        volumeMounts:
        - {name: work, mountPath: /work}
      volumes:
      - name: work
        emptyDir: {}
  replicas: 1
