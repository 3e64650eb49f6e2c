# A reservoir bursts, and the flood breaks through a garden wall.
#   pumice run flood.yaml --out flood    then: pumice render flood
constants: {n: 16}  # cells a metre
time: {end: 2.5, cfl: 1, dt_max: 0.01}
domain:
  upper: [6, 2.5, 2.5]
  cells: [6*n, 2.5*n, 2.5*n]
  boundary: {all: slip, xhi: open, zhi: open}
liquid:
  fill: x < 1.9 && z < 1.5
  surface: {teardrops: {time: 0.015}}
  whitewater:
    emission: {speed: [1.5, 5], aeration: [10, 50], aeration_rate: 200000, crest_rate: 200000}
    ripples: {wavelength: 0.12, height: 0.01, share: 0.02}
bodies:
  wall:
    shape: {box: [0.18, 2.5, 1.1]}
    position: [3.4, 1.25, 0.55]
    density: 1900
    fracture: {lattice: [1, 10, 5], jitter: 0.7}
    glue: {strength: 5e4*(1 + 40*(y - 1.25)^4), noise: 0.3, to: [domain]}  # so that the ends stand
probes:
  push: {body: wall, value: fx, reduce: sum}
  carried: {body: wall, value: moved, reduce: max}
output: {every: 1/12, views: [bodies, surface, whitewater]}
