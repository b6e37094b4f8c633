kubectl -n oom-rollout rollout status deployment/quotes --timeout 180s
kubectl -n oom-rollout set resources deployment/quotes --limits memory=16Mi
