# A campfire: patchy embers among three logs give off heat and fuel.
#   pumice run campfire.yaml --out campfire    then: pumice render campfire
#   pumice run campfire.yaml gas.method=flip gas.flip.seeding=sources
constants: {n: 56}  # cells a metre
time: {end: 2.5, cfl: 2}
domain:
  lower: [-0.5, -0.5, 0]
  upper: [0.5, 0.5, 1.75]
  cells: [n, n, 1.75*n]
  boundary: {all: open, zlo: slip}
gas:
  ambient_temperature: 300
  buoyancy: {thermal_expansion: 1/2500}
  vorticity_confinement: 6
fire: {burn_rate: 3.5, heat: 2000, soot: 0.4, expansion: 0.5, cooling: 1.5, radiation: 3e-10}
sources:
  embers:
    shape: {cylinder: [0.22, 0.1]}
    position: [0, 0, 0.08]
    noise: {size: 0.2, period: 0.5, octaves: 2}
    add: {fuel: 14, temperature: 2500}
shaping:
  flicker: {type: turbulence, strength: 6, size: 0.2, period: 0.4, mask: (temperature - 400)/600}
bodies:
  log:
    shape: {cylinder: [0.045, 0.62]}
    repeat: [3, 1, 1]
    position: [0, 0, 0.05 + 0.04*i]
    rotation: [90, 0, 60*i + 10]
    motion: static
output: {every: 1/12, fields: [smoke, temperature, flame]}
