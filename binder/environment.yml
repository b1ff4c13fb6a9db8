channels:
  - conda-forge
dependencies:
  - python=3.14
  - pytorch-cpu=2.10.0
  - pip
