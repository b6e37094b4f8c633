kubectl -n indigo rollout status statefulset/tiles --timeout 180s
kubectl -n indigo exec tiles-0 -- sh -c 'echo x >/var/cache/tiles/index.bin; killall -KILL httpd; kill 1' || true
