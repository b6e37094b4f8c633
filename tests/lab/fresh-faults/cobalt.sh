kubectl -n cobalt rollout status daemonset/shipper --timeout 180s
kubectl -n cobalt set image daemonset/shipper app=localhost:5000/app:v3
