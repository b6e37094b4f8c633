kubectl -n calm-undone rollout status deployment/site --timeout 180s
kubectl -n calm-undone set image deployment/site app=localhost:5000/app:9
sleep 8
kubectl -n calm-undone rollout undo deployment/site
