# A steel ball breaks a wall, which sheds debris and raises dust.
#   pumice run wall_dust.yaml --out shot    then: pumice render shot tint=dust
#   pumice run wall_dust.yaml constants.n=24    finer dust
constants: {n: 16}  # cells a metre
time: {end: 2.5, dt: 1/96}
domain:
  lower: [-2, -2.25, 0]
  upper: [5, 2.25, 3]
  cells: [7*n, 4.5*n, 3*n]
  boundary: {all: open, zlo: slip}
gas:
  buoyancy: {smoke_weight: 0.02}  # dust is heavy
  vorticity_confinement: 1
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  wall:
    shape: {box: [0.25, 3, 2]}
    position: [0, 0, 1]
    density: 2000
    fracture: {pieces: 200}
    glue: {strength: 2e5, to: [ground]}
  ball: {shape: {sphere: 0.3}, position: [-2.6, 0, 1.5], velocity: [9, 0, 0], density: 3000}
debris: {from: [wall], per_area: 1500, radius: [0.004, 0.03], scatter: speed/2}
sources:
  trails: {from: debris, younger_than: 1, strength: 1 - age, add: {smoke: 5}}
  cracks: {from: cracks, younger_than: 0.2, add: {smoke: 25}, divergence: 20}
  landings: {from: impacts, faster_than: 1, younger_than: 0.2, add: {smoke: 40}}
output: {every: 1/24, fields: [smoke]}
