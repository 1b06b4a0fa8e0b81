apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: deepseed
resources: [namespace.yaml, node.yaml, network.yaml]
# The name of the map follows its content, so changing a setting restarts the node.
configMapGenerator:
  - name: deepseed-settings
    files: [node.toml]
images:
  - name: deepseed-node
    newName: registry.example.org/deepseed-node # where you pushed the image
    newTag: 0.1.0
