apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: { app: keepwell, role: worker }
  template:
    metadata:
      labels: { app: keepwell, role: worker }
    spec:
      containers:
        - name: keepwell
          command: [keepwell, worker, --queues, "interactive,deliveries"]
          resources:
            requests: { cpu: "1", memory: 768Mi }
            limits: { memory: 2Gi }
          ports:
            - { name: metrics, containerPort: 9464 }
---
# Its limit leaves room for converting documents (KEEPWELL_CONVERSION_MB each).
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bulk-worker
spec:
  replicas: 1
  selector:
    matchLabels: { app: keepwell, role: bulk-worker }
  template:
    metadata:
      labels: { app: keepwell, role: bulk-worker }
    spec:
      containers:
        - name: keepwell
          command: [keepwell, worker, --queues, bulk, --concurrency, "2"]
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 3Gi }
          ports:
            - { name: metrics, containerPort: 9464 }
