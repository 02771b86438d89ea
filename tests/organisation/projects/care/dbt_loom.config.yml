manifests:
  - name: pharmacy
    type: file
    config: {path: ../pharmacy/target/manifest.json}
