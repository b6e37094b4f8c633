kubectl -n kaolin rollout status deployment/ratings --timeout 180s
kubectl -n kaolin patch deployment ratings -p '{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"localhost:5000/app:2","command":["sh","-c","echo panic: runtime error: invalid memory address or nil pointer dereference; sleep 3; exit 2"]}]}}}}'
