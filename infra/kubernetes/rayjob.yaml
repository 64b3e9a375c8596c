# One build on a Ray cluster of its own. The head only drives it, and the workers grow with the work.
# The secret holds AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: tsheg-build
spec:
  # KubeRay would try again after any failure, so the entrypoint does it, and only after status 75.
  backoffLimit: 0
  entrypoint: retry-passing tsheg build s3://crawl/tibetan --out s3://corpora/tibetan --ray auto --gpus 1
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
            - name: head
              image: tsheg:0.3.0.dev0
              envFrom:
                - secretRef: {name: tsheg-s3}
              resources:
                requests: {cpu: "8", memory: 16Gi}
                limits: {cpu: "8", memory: 16Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: tsheg:0.3.0.dev0
                envFrom:
                  - secretRef: {name: tsheg-s3}
                resources:
                  requests: {cpu: "8", memory: 16Gi}
                  limits: {cpu: "8", memory: 16Gi}
      # It is asked for while words are refined. To do without, delete it and --gpus.
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 1
        rayStartParams: {}
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: worker
                image: tsheg:0.3.0.dev0-gpu
                envFrom:
                  - secretRef: {name: tsheg-s3}
                resources:
                  requests: {cpu: "8", memory: 24Gi, nvidia.com/gpu: "1"}
                  limits: {cpu: "8", memory: 24Gi, nvidia.com/gpu: "1"}
