# The root cause is the last of a Java chain.
apiVersion: apps/v1
kind: Deployment
metadata: {name: pricing}
spec:
  selector:
    matchLabels: {app: pricing}
  template:
    metadata:
      labels: {app: pricing}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
        command:
        - sh
        - -c
        - "cat >&2 <<'END'\n2026-03-01 03:00:01.120  INFO 1 --- [main] c.e.PricingApp : Starting PricingApp\n2026-03-01 03:00:03.411\
          \ ERROR 1 --- [main] o.s.boot.SpringApplication : Application run failed\n\norg.springframework.beans.factory.BeanCreationException:\
          \ Error creating bean with name 'rates'\n\tat org.springframework.beans.factory.support.AbstractBeanFactory.doGetBean(AbstractBeanFactory.java:326)\n\
          Caused by: java.lang.NumberFormatException: For input string: \"thirty\"\n\tat java.base/java.lang.Integer.parseInt(Integer.java:668)\n\
          \t... 17 common frames omitted\n2026-03-01 03:00:03.500  INFO 1 --- [ionShutdownHook] c.z.hikari.HikariDataSource\
          \ : Shutdown completed.\nEND\nsleep 6; exit 1\n"
        envFrom:
        - configMapRef: {name: pricing}
  replicas: 1
---
apiVersion: v1
kind: ConfigMap
metadata: {name: pricing}
data: {CACHE_TTL: thirty}
