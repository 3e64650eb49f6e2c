# A plank of rigid pieces bends, and tears at last. Copy this file to where out/ is.
#   pumice run inputs/examples/plank.yaml    then: pumice post bend.yaml tear.threshold=0.05
cache: out/plank
operations:
  - springs: {only: [plank], stiffness: 0.5, detail: 0.05}
  - tear: {threshold: 0.08}
