kubectl -n calm-daemons rollout status deployment/frozen --timeout 180s
kubectl -n calm-daemons rollout pause deployment/frozen
kubectl -n calm-daemons set env deployment/frozen A=1
