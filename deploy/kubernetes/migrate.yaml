# Until this has finished, a new release's pods exit and are started again, and the last release's go on serving.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  backoffLimit: 3
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: keepwell
          command: [keepwell, migrate]
          resources:
            requests: { cpu: 500m, memory: 512Mi }
