# What the benchmark compares the SCRAM commands with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - awscli=2.36.47
