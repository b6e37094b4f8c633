kubectl -n quartz rollout status deployment/feed --timeout 180s
kubectl -n quartz patch deployment feed --type json -p '[{"op":"replace","path":"/spec/template/spec/containers/0/readinessProbe/httpGet/port","value":8081}]'
