kubectl -n cedar rollout status deployment/geo --timeout 180s
kubectl -n cedar patch deployment geo -p '{"spec":{"template":{"spec":{"nodeSelector":{"pool":"highmem"}}}}}'
