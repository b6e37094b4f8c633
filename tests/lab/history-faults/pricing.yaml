# The Service's port is neither the pod's nor a usual one, so once it is deleted only the history can rebuild it.
apiVersion: v1
kind: Service
metadata: {name: rates}
spec:
  selector: {app: rates}
  ports: [{port: 7410, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rates}
spec:
  selector: {matchLabels: {app: rates}}
  template:
    metadata: {labels: {app: rates}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command: [sh, -c, 'mkdir /tmp/www && echo 1.1 >/tmp/www/index.html && exec httpd -f -p 8080 -h /tmp/www']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pricing}
spec:
  selector: {matchLabels: {app: pricing}}
  template:
    metadata: {labels: {app: pricing}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        env: [{name: RATES_URL, value: 'http://rates:7410/'}]
        command:
        - sh
        - -c
        - |
          while sleep 1; do
            if said=$(timeout 3 wget -qO- "$RATES_URL" 2>&1); then
              echo "INFO priced at $said"
            else
              echo "ERROR cannot fetch $RATES_URL: $said"
            fi
          done
