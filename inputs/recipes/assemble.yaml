# The rubble of a wall flies back into place, the lowest pieces first. Copy this file to where out/ is.
#   pumice run inputs/examples/coarse_wall.yaml    then: pumice post assemble.yaml
cache: out/coarse_wall
operations:
  - refracture: {only: [wall], pieces: 12}
  - reverse:
      delay: 0.5*z + 0.3*random
      duration: 2
      noise: {amplitude: 0.4, size: 3, twist: 30}
