# Keepwell's own processes. PostgreSQL, the broker, the bucket and the Secret `keepwell` are yours: see docs/reference/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: keepwell
resources: [migrate.yaml, web.yaml, workers.yaml, scheduler.yaml, ingress.yaml]

images:
  - name: keepwell
    newName: registry.example.com/keepwell
    newTag: 0.1.0

configMapGenerator:
  - name: keepwell
    literals:
      - KEEPWELL_PUBLIC_URL=https://memory.example.com
      - KEEPWELL_S3_BUCKET=keepwell
      - KEEPWELL_TRUSTED_PROXIES=1
      - KEEPWELL_INFERENCE_THREADS=2
      - KEEPWELL_DRAIN_SECONDS=5
      - KEEPWELL_METRICS_HOST=0.0.0.0
      - KEEPWELL_METRICS_PORT=9464

patches:
  - path: pod.yaml
    target: { kind: Deployment|Job }
