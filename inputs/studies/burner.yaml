# A burner in the open, whose fire fills little of the domain: the scene of doc/sparse-flip.md.
constants: {n: 64}
time: {end: 1, dt: 1/n}
domain: {upper: [2, 2, 3], cells: [n, n, 1.5*n], boundary: {all: open, zlo: slip}}
gas:
  method: flip
  flip: {seeding: sources}
  ambient_temperature: 300
  buoyancy: {thermal_expansion: 1/2000}
fire: {burn_rate: 6, heat: 1500, soot: 0.3, expansion: 0.5, cooling: 2}
sources:
  burner: {shape: {sphere: 0.12}, position: [1, 1, 0.15], add: {fuel: 6}}
  match: {shape: {sphere: 0.12}, position: [1, 1, 0.15], set: {temperature: 800}}
probes:
  moment: {value: smoke*z, reduce: integral}  # over smoke_mass, it is the smoke's height
output: {every: 1/8}
