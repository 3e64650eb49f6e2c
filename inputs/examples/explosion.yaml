# An explosion: a ragged ball of fuel is lit on the ground, swells to seven times its volume, and rolls up into a cloud.
#   pumice run explosion.yaml --out explosion    then: pumice render explosion
constants: {n: 8}  # cells a metre
time: {end: 2.5, cfl: 2}
domain:
  lower: [-4, -4, 0]
  upper: [4, 4, 11]
  cells: [8*n, 8*n, 11*n]
  boundary: {all: open, zlo: slip}
define:
  charge: "min(1, max(0, 5*(1 + 0.5*noise(2*x, 2*y, 2*z) - sqrt(x^2 + y^2 + (z - 1.1)^2))))"
gas:
  ambient_temperature: 300
  buoyancy: {thermal_expansion: 1/1800}
  vorticity_confinement: 4
  initial: {fuel: "charge*(1 + 0.5*noise(3*x + 9, 3*y, 3*z))", temperature: 300 + 900*charge}
fire: {burn_rate: 5, heat: 2500, soot: 1, expansion: 2, cooling: 0.5, radiation: 1.5e-10}
shaping:
  billows: {type: turbulence, strength: 12, size: 1.2, period: 0.6, octaves: 2, mask: 3*smoke}
output: {every: 1/12, fields: [smoke, temperature, flame]}
