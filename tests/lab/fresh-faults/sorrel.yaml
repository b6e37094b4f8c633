# The heap is too small, and the kernel is not involved.
apiVersion: apps/v1
kind: Deployment
metadata: {name: etl}
spec:
  selector:
    matchLabels: {app: etl}
  template:
    metadata:
      labels: {app: etl}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - "cat >&2 <<'END'\nException in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n\tat java.base/java.util.Arrays.copyOf(Arrays.java:3537)\n\
          END\nsleep 6; exit 1\n"
        env:
        - {name: JAVA_TOOL_OPTIONS, value: -Xmx32m}
        resources:
          limits: {memory: 512Mi}
  replicas: 1
