# Chips break off the large pieces of a wall, where those part and where they land. Copy this file to where out/ is.
#   pumice run inputs/examples/coarse_wall.yaml    then: pumice post crumble.yaml
cache: out/coarse_wall
operations:
  - refracture:
      only: [wall]
      pieces: 30
      release: {separation: 0.05, impact: 1.5, keep: 0.75}
