# Fire climbs a tower of glued timber, and weakens the glue until it falls.
#   pumice run spreading_fire.yaml --out tower    then: pumice render tower
constants: {n: 36}  # cells a metre
time: {end: 7, cfl: 2}
domain:
  lower: [-0.5, -0.625, 0]
  upper: [2, 0.625, 2]
  cells: [2.5*n, 1.25*n, 2*n]
  boundary: {all: open, zlo: slip}
gas:
  ambient_temperature: 300
  buoyancy: {thermal_expansion: 1/4000}
  vorticity_confinement: 2
fire: {ignition: 500, burn_rate: 8, heat: 2000, soot: 0.5, cooling: 2, radiation: 5e-10}
sources:
  match: {shape: {sphere: 0.15}, position: [-0.15, 0, 0.1], set: {temperature: 1500}, during: [0, 0.6]}
bodies:  # it leans so far that only the glue holds it up
  posts:
    shape: {box: [0.08, 0.08, 0.26]}
    repeat: [2, 2, 4]
    position: [0.24*i - 0.12 + 0.12*k, 0.24*j - 0.12, 0.13 + 0.32*k]
    density: 600
    glue: {strength: 1e5, to: [domain, planks]}
    burn: {fuel: 0.8, burn_time: 4, heating_time: 0.4, pilot: 900, weakening: 1.5, patch_size: 0.02}
  planks:
    shape: {box: [0.48, 0.11, 0.06]}
    repeat: [1, 3, 4]
    position: [0.06 + 0.12*k, 0.11*j - 0.11, 0.29 + 0.32*k]
    density: 600
    glue: {strength: 1e5}
    burn: {fuel: 0.4, burn_time: 4, heating_time: 0.4, pilot: 900, weakening: 1.5, patch_size: 0.02}
probes:
  charred: {body: posts, value: char}
  top: {body: planks, value: z, reduce: max}
output: {every: 1/12, fields: [smoke, temperature, flame]}
