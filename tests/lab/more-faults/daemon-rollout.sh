kubectl -n daemon-rollout rollout status daemonset/agent --timeout 180s
kubectl -n daemon-rollout set image daemonset/agent app=localhost:5000/app:3
