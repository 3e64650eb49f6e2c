# The plume of doc/shaping.md: pumice sweep shaping.yaml --cases controls.yaml
time: {end: 2}
domain: {upper: [1.2, 1.4], cells: [120, 140], boundary: {all: open, ylo: slip}}
gas:
  buoyancy: {smoke_weight: -0.15}
  rest: {period: 1}
sources:
  vent: {shape: {sphere: 0.1}, position: [0.6, 0.2], set: {smoke: 1}}
output: {every: 2}
