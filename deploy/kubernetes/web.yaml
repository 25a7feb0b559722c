apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: { app: keepwell, role: web }
  template:
    metadata:
      labels: { app: keepwell, role: web }
    spec:
      containers:
        - name: keepwell
          command: [keepwell, web, --host, 0.0.0.0]
          resources:
            requests: { cpu: "1", memory: 768Mi }
            limits: { memory: 2Gi }
          ports:
            - { name: metrics, containerPort: 9464 }
            - { name: http, containerPort: 8000 }
          # A probe would otherwise give the pod's address as its Host, which is not served.
          startupProbe:
            httpGet: { path: /healthz, port: http, httpHeaders: [{ name: Host, value: localhost }] }
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: { path: /readyz, port: http, httpHeaders: [{ name: Host, value: localhost }] }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http, httpHeaders: [{ name: Host, value: localhost }] }
            timeoutSeconds: 5
            failureThreshold: 6
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: { app: keepwell, role: web }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: keepwell, role: web }
