kubectl -n wedged rollout status deployment/dispatcher --timeout 180s
kubectl -n wedged exec deployment/dispatcher -- touch /tmp/jam
