# A bare pod may never pull, and its image is absent.
apiVersion: v1
kind: Pod
metadata: {name: debugger}
spec:
  containers:
  - {name: app, image: 'localhost:5000/tools:7', imagePullPolicy: Never}
