# The oldest versions that the tests cover. One environment cannot hold two versions of a tool.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - terraform=1.5.7
  - terraform-provider-aws=4.67.0
  - nodejs=20.20.2
