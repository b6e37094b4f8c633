kubectl -n probe-rollout rollout status statefulset/cache --timeout 180s
kubectl -n probe-rollout patch statefulset/cache --type json \
    --patch '[{"op": "replace", "path": "/spec/template/spec/containers/0/livenessProbe/tcpSocket/port", "value": 8081}]'
