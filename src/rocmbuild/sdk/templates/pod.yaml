# Written by `babs export --container`. Push the image where your nodes can pull it, and put that name below.
apiVersion: v1
kind: Pod
metadata:
  name: rocm-sdk-check
spec:
  restartPolicy: Never
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    # Add the group that owns /dev/kfd on your nodes. The health check prints its number if it is missing.
    supplementalGroups: [44]
  containers:
    - name: check
      image: "@IMAGE@"
      imagePullPolicy: IfNotPresent
      command:
        - bash
        - -c
        - babs doctor; health=$?; /opt/rocm-sdk/docs/examples/@EXAMPLE@/run && exit $health
      resources:
        limits:
          amd.com/gpu: 1
      securityContext:
        allowPrivilegeEscalation: false
