# A column of water, twice as high as it is wide, collapses onto a dry floor. With its width a, the front is Z = x / a at
# the time T = t sqrt(2 g / a). Martin and Moyce, Phil. Trans. R. Soc. A 244 (1952) 312, figure 3.
constants: {n: 32, a: 0.05715}
time: {end: 0.3, cfl: 1}
domain: {upper: [10*a, 2.25*a], cells: [10*n, 9*n/4], boundary: {all: noslip}}
liquid:
  fill: x < a && y < 2*a
  kinematic_viscosity: 1e-6
probes:
  front: {value: liquid*n/a^2, reduce: integral, where: y < a/n} # the wetted length of the floor
