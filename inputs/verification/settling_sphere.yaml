# A nylon sphere settles in a box of silicone oil: ten Cate, Nieuwstad, Derksen and Van den Akker, Phys. Fluids 14 (2002)
# 4012. These are the constants of their case E4, at Re 31.9. E1, at Re 1.5, has oil: 970 and viscosity: 0.373.
constants: {n: 60, oil: 960, viscosity: 0.058}  # cells across, kg/m^3 and Pa s
time: {end: 1.02, dt: 0.4/n}
domain: {upper: [0.1, 0.1, 0.16], cells: [n, n, 1.6*n], boundary: {all: noslip}}
gas: {advection: central, density: oil, kinematic_viscosity: viscosity/oil}
coupling: two_way
bodies:
  sphere: {shape: {sphere: 0.0075}, position: [0.05, 0.05, 0.1275], density: 1120}
probes:
  fall: {body: sphere, value: -w}
  height: {body: sphere, value: z}
