# The pod requires a label that no node has.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: trainer}
spec:
  selector:
    matchLabels: {app: trainer}
  template:
    metadata:
      labels: {app: trainer}
    spec:
      terminationGracePeriodSeconds: 1
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: accelerator, operator: In, values: [a100]}
      containers:
      - name: app
        image: localhost:5000/app:1
