kubectl -n basalt rollout status statefulset/queue --timeout 180s
kubectl -n basalt set resources statefulset/queue --limits memory=16Mi
