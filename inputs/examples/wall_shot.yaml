# The showcase: a ball breaks through a wall, which sheds debris and raises dust. doc/wall-shot.md explains it.
#   pumice run wall_shot.yaml                   pictures in insitu/, and frames for `pumice render`
#   pumice run wall_shot.yaml constants.n=28    finer dust
constants: {n: 20, strength: 4e5}  # cells a metre, and the glue's Pa
time: {end: 1.25, dt: 1/96}
domain:
  lower: [-2, -4, 0]
  upper: [2, 1, 3]
  cells: [4*n, 5*n, 3*n]
  boundary: {all: open, zlo: slip}
gas:
  buoyancy: {smoke_weight: 0.01}  # dust is heavy
  vorticity_confinement: 1.5
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  wall:
    shape: {box: [3.6, 0.25, 2.2]}
    position: [0, 0, 1.1]
    density: 2000
    fracture: {lattice: [20, 1, 12], jitter: 0.9}
    glue: {strength: strength*(1 + 3*x^4), noise: 0.4, to: [ground]}  # so that the ends stand
  ball: {shape: {sphere: 0.35}, position: [0, 1.2, 1.3], velocity: [0, -11, 1], density: 2500}
debris: {from: [wall], per_area: 1000, radius: [0.004, 0.03], scatter: speed/2, copies: {count: 4, spread: 0.08}}
sources:
  trails:
    from: debris
    younger_than: 1
    strength: 1 - age
    add: {smoke: 8, velocity: [30*dust_u, 30*dust_v, 30*dust_w]}
  cracks: {from: cracks, younger_than: 0.2, add: {smoke: 10}}
  landings: {from: impacts, faster_than: 1, younger_than: 0.2, add: {smoke: 40}}
shaping:
  fray: {type: disturbance, strength: 8, size: 0.15, period: 0.1, mask: 10*smoke}
  fade: {type: dissipation, rate: 0.4}
output: {every: 1/24, fields: [smoke]}
insitu:
  every: 1/8
  parameters: {field: smoke, tint: dust, high: 0.8, opacity: 70, azimuth: -50, elevation: 10, zoom: 1.55, aim: 0.33}
