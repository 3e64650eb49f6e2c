# A hose puts out a burning stack of logs, and the water boils.
#   pumice run hose.yaml --out hose    then: pumice render hose
constants: {n: 30, opens: 1.5}  # cells a metre, and when the water comes
time: {end: 4, cfl: 1}
domain:
  lower: [-1.25, -0.5, 0]
  upper: [0.75, 0.5, 1.5]
  cells: [2*n, n, 1.5*n]
  boundary: {all: open, zlo: slip}
gas:
  ambient_temperature: 300
  buoyancy: {thermal_expansion: 1/2000}
  vorticity_confinement: 1
fire: {ignition: 500, burn_rate: 8, heat: 2000, soot: 0.3, cooling: 2, radiation: 5e-10}
sources:
  match: {shape: {sphere: 0.25}, position: [0, 0, 0.1], set: {temperature: 1500}, during: [0, 0.9]}
bodies:
  logs:
    shape: {cylinder: [0.05, 0.36]}
    repeat: [3, 1, 1]
    position: [0.14*i - 0.14, 0, 0.03]
    rotation: [90, 0, 0]
    motion: static
    burn: {fuel: 1.5, burn_time: 8, heating_time: 1.2, pilot: 900, patch_size: 0.02}
liquid:
  emitters:
    hose:  # it sweeps over the logs
      shape: {sphere: 0.06}
      position: [-1.15, 0, 0.45]
      rotation: [0, -45, 11*sin(13*t)]
      velocity: [2.85 + 0.3*sin(5*t), 0, 0]
      during: [opens, 10]
  surface: {refine: 3, teardrops: {time: 0.01}, filters: [{type: dilate, radius: 0.15}, {type: gaussian, radius: 0.25}]}
  whitewater: {emission: {speed: [0.5, 3]}}
probes:
  burning: {body: logs, value: burning, reduce: sum}
  hottest: {value: temperature, reduce: max}
output: {every: 1/12, views: [grid, bodies, surface, whitewater], fields: [smoke, temperature, flame, steam]}
