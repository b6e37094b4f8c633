kubectl -n code-rollout rollout status deployment/ranker --timeout 180s
kubectl -n code-rollout patch deployment/ranker --patch '{"spec": {"template": {"spec": {"containers":
    [{"name": "app", "image": "localhost:5000/app:2", "env": [{"name": "RELEASE", "value": "2"}]}]}}}}'
