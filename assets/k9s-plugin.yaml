# Opens the selected object in Watchstand with Shift-W. Merge it into k9s's plugins.yaml; `k9s info` says where that is.
plugins:
  watchstand:
    shortCut: Shift-W
    description: Investigate
    scopes: [pods, deployments, statefulsets, daemonsets, jobs, cronjobs, services, ingresses, persistentvolumeclaims]
    command: watchstand
    background: false
    args: [--context, $CONTEXT, --namespace, $NAMESPACE, --investigate, $RESOURCE_NAME/$NAME]
