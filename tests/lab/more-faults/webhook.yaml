# An admission webhook for this namespace alone calls a Service that does not exist.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: image-check}
webhooks:
- name: images.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: webhook}
  rules:
  - {apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  clientConfig:
    service: {namespace: webhook, name: image-check}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: signup}
spec:
  selector:
    matchLabels: {app: signup}
  template:
    metadata:
      labels: {app: signup}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: localhost:5000/app:1
