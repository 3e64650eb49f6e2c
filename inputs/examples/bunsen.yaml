# A slot burner. Premixed gas leaves it faster than the flame can burn, so once a match has lit it, the flame stands as
# a wedge on the slot's rims.
constants: {n: 64, flow: 1.5, half_width: 0.01}
gravity: [0, -9.81]
time: {end: 0.2}
domain:
  lower: [-0.04, 0]
  upper: [0.04, 0.1]
  cells: [n, 5*n/4]
  boundary:
    all: open
    ylo: {type: inflow, velocity: [0, "1.5*flow*max(1 - (x/half_width)^2, 0)"], fuel: abs(x) < half_width}
gas: {ambient_temperature: 300, buoyancy: {thermal_expansion: 1/1800}}
fire:
  ignition: 900
  heat: 1800
  soot: 0.2
  flame_time: 0.004
  premixed: {speed: 0.4, expansion_ratio: 5}
sources:
  match: {shape: {sphere: 0.004}, position: [0, 0.004], set: {temperature: 1200}, during: [0.004, 0.008]}
output: {every: 0.01}
