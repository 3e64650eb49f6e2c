# A chimney smokes into a light wind. The grid follows the smoke, and so stays far smaller than the domain.
constants: {n: 48}
time: {end: 5}
domain:
  lower: [-2, -4, 0]
  upper: [10, 4, 8]
  cells: [3*n, 2*n, 2*n]
  boundary: {all: open, zlo: slip}
  follow: {threshold: {smoke: 0.005, temperature: 0.5}}
gas:
  initial: {velocity: [1, 0, 0]}
  buoyancy: {thermal_expansion: 1/300}
  vorticity_confinement: 0.5
sources:
  flue: {shape: {sphere: 0.3}, position: [0, 0, 1.8], set: {smoke: 1, temperature: 60}}
bodies:
  stack: {shape: {cylinder: [0.3, 1.5]}, position: [0, 0, 0.75], motion: static}
probes:
  moment: {value: smoke*z, reduce: integral}
output: {every: 0.5, fields: [smoke, velocity]}
