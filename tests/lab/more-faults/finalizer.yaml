# A deleted pod waits on a finalizer whose controller is gone.
apiVersion: v1
kind: Pod
metadata:
  name: drainer
  finalizers: [example.com/drain]
spec:
  terminationGracePeriodSeconds: 1
  containers:
  - name: app
    image: localhost:5000/app:1
