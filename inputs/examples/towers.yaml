# A steel ball brings down three towers that stand in ground fog, among rising plumes.
#   pumice run towers.yaml                    Eulerian smoke
#   pumice run towers.yaml gas.method=flip    smoke carried by particles
#   pumice run towers.yaml constants.n=24     finer smoke
constants: {n: 16, radius: 0.5, speed: 5}  # cells a metre, and the ball
time: {end: 3.2, cfl: 2.5, dt_max: 1/60}
domain:
  lower: [-3.5, -2, 0]
  upper: [3.5, 2, 4]
  cells: [7*n, 4*n, 4*n]
  boundary: {all: open, zlo: slip}
gas:
  buoyancy: {smoke_weight: 0.01, thermal_expansion: 0.01}
  vorticity_confinement: 1.2
  initial:
    smoke: "0.6*min(1, max(0, 6*(0.7*(1 - (x/3.1)^4 - (y/1.6)^4) + 0.3*noise(2*x, 2*y, 2*z) - z)))"
sources:  # noise breaks the plumes' symmetry
  left:
    shape: {sphere: 0.42}
    position: [-0.9, 0.7, 0.1]
    set: {smoke: 1, temperature: "55 + 60*noise(5*x, 5*y, 3*t)"}
  right:
    shape: {sphere: 0.42}
    position: [1.1, 0.5, 0.1]
    set: {smoke: 1, temperature: "45 + 60*noise(5*x, 5*y, 3*t)"}
bodies:
  plank:  # three towers of crossed pairs
    shape: {box: [0.6, 0.18, 0.16]}
    repeat: [3, 2, 17]
    position: ["1.8*(i - 1) + 0.42*(j - 0.5)*mod(k, 2)", "0.42*(j - 0.5)*mod(k + 1, 2) - 0.3", 0.08 + 0.16*k]
    rotation: [0, 0, "90*mod(k, 2)"]
    density: 250
    friction: 0.4
  ball:  # rolls in once the plumes have risen
    shape: {sphere: radius}
    position: [-10.5, -0.35, radius]
    velocity: [speed, 0, 0]
    spin: [0, speed/radius, 0]
    density: 7800
    friction: 0.05
  ground: {shape: {plane: [0, 0, 1]}}
probes:
  top: {body: plank, value: z, reduce: max}
output: {every: 0.2}
insitu:
  every: 0.2
  parameters: {zoom: 1.55, aim: 0.38, azimuth: -72, elevation: 14, opacity: 45}
