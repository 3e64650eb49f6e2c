# A muzzle flash: a charge burns in a barrel, and its own expansion drives it out.
# Slow motion is only a matter of more frames, and gives the same burn:
#   pumice run muzzle_flash.yaml --out flash    then: pumice render flash fps=24
#   pumice sweep muzzle_flash.yaml constants.fps=24,180
constants: {n: 80, fps: 180}  # cells a metre, and frames a second
time: {end: 1/8}
domain:
  lower: [-0.25, -0.2, -0.2]
  upper: [1, 0.2, 0.2]
  cells: [1.25*n, 0.4*n, 0.4*n]
  boundary: {all: open}
gas:
  advection: weno5  # the schemes that trace would not keep the smoke in so thin a jet
  ambient_temperature: 300
fire: {burn_rate: 60, heat: 900, soot: 0.3, expansion: 1.2, cooling: 5, radiation: 5e-10, flame_time: 0.01}
sources:
  charge:
    shape: {cylinder: [0.03, 0.16]}
    position: [-0.1, 0, 0]
    rotation: [0, 90, 0]
    noise: {size: 0.07, period: 0.02, cover: 0.7}
    add: {fuel: 200, temperature: 4e4}
    during: [0, 0.02]
bodies:
  barrel:  # staves round the bore
    shape: {box: [0.24, 0.024, 0.015]}
    repeat: [12, 1, 1]
    position: [-0.1, -0.0375*sin(pi/6*i), 0.0375*cos(pi/6*i)]
    rotation: [30*i, 0, 0]
    motion: static
  breech: {shape: {cylinder: [0.055, 0.04]}, position: [-0.21, 0, 0], rotation: [0, 90, 0], motion: static}
probes:
  heat: {value: temperature - 300, reduce: integral}
output: {every: 1/fps, fields: [smoke, temperature, flame]}
