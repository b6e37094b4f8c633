# Clients hang up on a Node.js server, whose JSON lines all have a field for errors.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: web
        image: localhost:5000/software:1
        command:
        - node
        - -e
        - |
          new Buffer(1);
          const log = (fields) => console.log(JSON.stringify({time: new Date(), ...fields}));
          require("http").createServer((request, response) => {
            if (request.url != "/events") { response.end("ok"); return log({level: "info", path: request.url, status: 200, error: null, timeout: 30}); }
            request.on("error", (error) => log({level: "error", msg: error.message, code: error.code, path: request.url}));
            request.on("close", () => log({level: "warn", msg: "client closed the connection", status: 499}));
          }).listen(8080);
        readinessProbe:
          tcpSocket: {port: 8080}
          periodSeconds: 5
          timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports:
  - {port: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: load}
spec:
  selector:
    matchLabels: {app: load}
  template:
    metadata:
      labels: {app: load}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: load
        image: localhost:5000/software:1
        command:
        - bash
        - -c
        - |
          while :; do for p in / / / / / /events; do curl -s -o /dev/null -m 3 "$URL$p"; sleep 0.3; done; done
        env:
        - {name: URL, value: 'http://web:8080'}
