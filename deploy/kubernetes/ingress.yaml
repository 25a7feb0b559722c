# The controller must set X-Forwarded-Proto, take large uploads, and wait for `?wait=` calls.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  tls:
    - hosts: [memory.example.com]
      secretName: keepwell-tls
  rules:
    - host: memory.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: web, port: { name: http } }
