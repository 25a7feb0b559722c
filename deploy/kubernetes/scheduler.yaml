apiVersion: apps/v1
kind: Deployment
metadata:
  name: scheduler
spec:
  replicas: 1
  selector:
    matchLabels: { app: keepwell, role: scheduler }
  template:
    metadata:
      labels: { app: keepwell, role: scheduler }
    spec:
      containers:
        - name: keepwell
          command: [keepwell, scheduler]
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { memory: 512Mi }
