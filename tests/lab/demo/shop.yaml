# Every pod is Ready. A rollout of `prices` starts to require a password that `cart` does not have, so `gateway` fails too.
apiVersion: v1
kind: Service
metadata: {name: prices}
spec:
  selector: {app: prices}
  ports: [{port: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: cart}
spec:
  selector: {app: cart}
  ports: [{port: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: prices}
spec:
  selector: {matchLabels: {app: prices}}
  template:
    metadata: {labels: {app: prices}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        env: [{name: REQUIRE_AUTH, value: 'false'}]
        command:
        - sh
        - -c
        - |
          mkdir /tmp/www && echo 4.20 >/tmp/www/price && touch /tmp/httpd.conf
          if $REQUIRE_AUTH; then echo "/:$HOSTNAME:$RANDOM$RANDOM" >/tmp/httpd.conf; fi
          echo "INFO listening on :8080"
          exec httpd -f -p 8080 -h /tmp/www -c /tmp/httpd.conf
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  replicas: 2
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        env: [{name: PRICES_URL, value: 'http://prices:8080/price'}]
        command:
        - sh
        - -c
        - |
          mkdir -p /tmp/www/cgi-bin && cd /tmp/www
          cat >cgi-bin/total <<'END_OF_SCRIPT'
          #!/bin/sh
          if said=$(timeout 8 wget -qO- "$PRICES_URL" 2>&1); then
            echo "{\"level\":\"info\",\"msg\":\"request\",\"method\":\"GET\",\"path\":\"/total\",\"status\":200}" >&2
            printf 'Content-Type: text/plain\r\n\r\n%s' "$said"
          else
            echo "{\"level\":\"error\",\"msg\":\"GET $PRICES_URL failed\",\"error\":\"${said##*: }\"}" >&2
            echo "{\"level\":\"info\",\"msg\":\"request\",\"method\":\"GET\",\"path\":\"/total\",\"status\":502}" >&2
            printf 'HTTP/1.1 502 Bad Gateway\r\n\r\n'
          fi
          END_OF_SCRIPT
          chmod +x cgi-bin/total
          exec httpd -f -p 8080
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway}
spec:
  selector: {matchLabels: {app: gateway}}
  template:
    metadata: {labels: {app: gateway}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        env: [{name: CART_URL, value: 'http://cart:8080/cgi-bin/total'}]
        command:
        - sh
        - -c
        - |
          while sleep 0.5; do
            if said=$(timeout 9 wget -qO- "$CART_URL" 2>&1); then
              echo "INFO POST /pay 200"
            else
              echo "ERROR order failed: GET $CART_URL: ${said##*: }"
              echo "INFO POST /pay 502"
            fi
          done
