# Nothing is wrong here. Each object resembles a fault.
# Succeeds on its second try.
apiVersion: batch/v1
kind: Job
metadata: {name: retried}
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {app: retried}
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: OnFailure
      volumes:
      - name: work
        emptyDir: {}
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          [ -e /work/tried ] || { touch /work/tried; echo "ERROR try again"; exit 1; }
        volumeMounts:
        - {name: work, mountPath: /work}
---
# Was killed once at its memory limit, and has run well since.
apiVersion: apps/v1
kind: Deployment
metadata: {name: recovered}
spec:
  selector:
    matchLabels: {app: recovered}
  template:
    metadata:
      labels: {app: recovered}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: work
        emptyDir: {}
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          [ -e /work/ran ] || { touch /work/ran; exec dd if=/dev/zero of=/dev/null bs=40M count=1; }
          exec sleep 2147483647
        resources:
          limits: {memory: 20Mi}
        volumeMounts:
        - {name: work, mountPath: /work}
---
# Starts slowly, within what its startup probe allows.
apiVersion: apps/v1
kind: Deployment
metadata: {name: slow}
spec:
  progressDeadlineSeconds: 90000
  selector:
    matchLabels: {app: slow}
  template:
    metadata:
      labels: {app: slow}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          exec sleep 2147483647
        startupProbe:
          tcpSocket: {port: 8080}
          periodSeconds: 60
          failureThreshold: 1440
---
# Names an absent ConfigMap as optional, and is served through a named port that an Ingress uses.
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  selector:
    matchLabels: {app: plain}
  template:
    metadata:
      labels: {app: plain}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          mkdir -p /tmp/www && echo ok >/tmp/www/healthz
          exec httpd -f -p 8080 -h /tmp/www
        envFrom:
        - configMapRef: {name: overrides, optional: true}
        ports:
        - {name: http, containerPort: 8080}
---
apiVersion: v1
kind: Service
metadata: {name: plain}
spec:
  selector: {app: plain}
  ports:
  - {port: 80, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: plain}
spec:
  rules:
  - http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service: {name: plain, port: {number: 80}}
---
apiVersion: v1
kind: Service
metadata: {name: by-hand}
spec:
  ports:
  - {port: 80}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: default-deny}
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: roomy}
spec:
  hard: {pods: "20"}
---
apiVersion: v1
kind: Event
metadata: {name: gone.1}
type: Warning
reason: BackOff
message: Back-off restarting failed container
involvedObject: {apiVersion: v1, kind: Pod, name: gone, namespace: calm}
