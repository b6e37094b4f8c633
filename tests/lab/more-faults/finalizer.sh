kubectl -n finalizer delete pod/drainer --wait=false
