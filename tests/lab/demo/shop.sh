kubectl -n shop rollout status deployment/prices --timeout 120s
until [ "$(kubectl -n shop logs deployment/gateway --tail 40 2>/dev/null | grep -c 'pay 200')" = 40 ]; do sleep 2; done
kubectl -n shop set env deployment/prices REQUIRE_AUTH=true
