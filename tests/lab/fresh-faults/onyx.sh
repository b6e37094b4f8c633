kubectl -n onyx rollout status deployment/sessions --timeout 180s
sleep 20
kubectl -n onyx exec deployment/sessions -- rm /tmp/www/healthz
