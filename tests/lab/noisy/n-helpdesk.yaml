# A ticket indexer, whose subjects are other people's errors.
apiVersion: apps/v1
kind: Deployment
metadata: {name: indexer}
spec:
  selector:
    matchLabels: {app: indexer}
  template:
    metadata:
      labels: {app: indexer}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: indexer
        image: localhost:5000/software:1
        command:
        - python3
        - -c
        - |
          import itertools, logging, time
          logging.basicConfig(level="INFO", format="%(asctime)s %(levelname)s %(message)s")
          subjects = ["FATAL: too many connections", "connection refused on port 5432", "No space left on device", "HTTP 500 at checkout"]
          for n, subject in enumerate(itertools.cycle(subjects)):
              logging.info("indexed ticket %d subject=%r failed=0", n, subject); time.sleep(1)
