# A nightly build on one pod. The secret holds AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: tsheg-build
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 4
      # A pod that is evicted, as by a node drain, or that meets a passing fault, is tried again and resumes.
      # Anything else needs a person. The first rule that matches decides, and an evicted build exits with 130.
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget}]
          - action: FailJob
            onExitCodes: {containerName: tsheg, operator: NotIn, values: [75]}
      template:
        spec:
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, runAsUser: 1000}
          containers:
            - name: tsheg
              image: tsheg:0.3.0.dev0
              command: [tsheg, build, s3://crawl/tibetan, --out, s3://corpora/tibetan]
              envFrom:
                - secretRef: {name: tsheg-s3}
              resources:
                requests: {cpu: "4", memory: 8Gi}
                limits: {cpu: "4", memory: 8Gi}
              volumeMounts:
                - {name: shared-memory, mountPath: /dev/shm}
          volumes:
            - name: shared-memory
              emptyDir: {medium: Memory, sizeLimit: 256Mi}
