# With a lower limit its work fails while its pod stays Ready.
# Nothing but the history knows what the limit was.
apiVersion: v1
kind: ConfigMap
metadata: {name: intake-limits}
data:
  MAX_BATCH_ROWS: "5000"
  SINK_URL: postgres://intake:lab-only-Pa55word@sink.example/intake
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: intake}
spec:
  selector: {matchLabels: {app: intake}}
  template:
    metadata: {labels: {app: intake}}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: limits, configMap: {name: intake-limits}}]
      containers:
      - name: app
        image: localhost:5000/app:1
        volumeMounts: [{name: limits, mountPath: /limits}]
        command:
        - sh
        - -c
        - |
          while sleep 1; do
            rows=$((700 + RANDOM % 200))
            if [ "$rows" -gt "$(cat /limits/MAX_BATCH_ROWS)" ]; then
              echo "ERROR batch failed: $rows rows is above MAX_BATCH_ROWS"
            else
              echo "INFO batch stored: $rows rows"
            fi
          done
