# An eighth of a weightless drop, stretched along z. At rest its pressure would be 2 tension / radius. It oscillates with
# omega^2 = 8 tension / (density radius^3): Rayleigh, Proc. R. Soc. Lond. 29 (1879) 71.
constants: {n: 32, radius: 0.001, stretch: 0.05, tension: 0.073}
define:
  r: sqrt(x^2 + y^2 + z^2)
  legendre: 1.5*z^2/(r^2 + 1e-30) - 0.5
gravity: [0, 0, 0]
time: {end: 0.018, cfl: 1}
domain: {upper: [1.25*radius, 1.25*radius, 1.25*radius], cells: [n, n, n]}
liquid:
  fill: r < radius*(1 + stretch*legendre)
  surface_tension: tension
  kinematic_viscosity: 1e-6
  flip: {ratio: 1}
probes:
  mode: {value: liquid*legendre*r^2*10/(pi*radius^5), reduce: integral}
  centre: {value: p, at: [0, 0, 0]}
