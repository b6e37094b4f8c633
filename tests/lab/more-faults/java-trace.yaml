# A Java stack trace whose root cause is its last "Caused by".
apiVersion: batch/v1
kind: Job
metadata: {name: invoice}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: invoice}
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - |
          cat <<'LOG'
          2026-03-01 03:00:01.120  INFO 1 --- [main] c.e.Billing : Starting Billing
          2026-03-01 03:00:02.481 ERROR 1 --- [main] o.s.boot.SpringApplication : Application run failed
          java.lang.IllegalStateException: Failed to execute CommandLineRunner
              at org.springframework.boot.SpringApplication.callRunner(SpringApplication.java:771)
          Caused by: java.lang.NullPointerException: Cannot invoke "Invoice.getTotal()" because "invoice" is null
              at com.example.Billing.close(Billing.java:88)
              ... 5 more
          LOG
          exit 1
