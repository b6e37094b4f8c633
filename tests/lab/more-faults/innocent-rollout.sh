kubectl -n innocent-rollout rollout status deployment/suggest --timeout 180s
kubectl -n innocent-rollout patch deployment/suggest --patch '{"spec": {"template": {"metadata": {"annotations": {"team": "search"}}}}}'
kubectl -n innocent-rollout rollout status deployment/suggest --timeout 180s
kubectl -n innocent-rollout exec deployment/suggest -- sh -c 'touch /cache/index.bin; killall -KILL httpd' || true
