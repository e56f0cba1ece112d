apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - kong.yaml
images:
  # No image is published. Build one with the Dockerfile here, and name it:
  - name: konglet
    newName: konglet
    newTag: latest
