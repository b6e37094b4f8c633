kubectl -n dune rollout status statefulset/postgres --timeout 180s
kubectl -n dune set env deployment/orders-api LOG_LEVEL=debug
kubectl -n dune rollout status deployment/orders-api --timeout 180s
kubectl -n dune scale statefulset/postgres --replicas 0
