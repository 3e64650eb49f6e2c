# Everything that builds, runs and tests pumice, but for ParaView. doc/installing.md shows its use.
name: pumice
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - make
  - autoconf
  - automake
  - pkg-config
  - openmpi
  - petsc=*=real_*
  - hdf5=*=mpi_openmpi_*
  - yaml
  - qhull
  - assimp
  # pumice report
  - python
  - numpy
  - h5py
  - pyyaml
  - matplotlib-base
  # pumice export and render
  - openvdb
  - ffmpeg
  # tests
  - cmocka
  - muparser
  - pytest
  - pytest-xdist
  - jsonschema
