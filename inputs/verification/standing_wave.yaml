# Half a wave stands in a tank. For a small amplitude, omega^2 = (g k + tension k^3 / density) tanh(k depth), and on deep
# water the amplitude decays at the rate 2 viscosity k^2: Lamb, Hydrodynamics, 6th ed. (1932), sections 267 and 348.
constants: {n: 128, depth: 0.5, amplitude: 0.01}
time: {end: 4, dt: 0.4/n}
domain: {upper: [1, 0.625], cells: [n, 5*n/8]}
liquid:
  fill: y < depth + amplitude*cos(pi*x)
  flip: {ratio: 1, per_cell: 9}
probes:
  mode: {value: 2*liquid*cos(pi*x), reduce: integral}
