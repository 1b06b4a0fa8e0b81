apiVersion: v1
kind: Namespace
metadata:
  name: deepseed
  labels:
    pod-security.kubernetes.io/enforce: restricted
