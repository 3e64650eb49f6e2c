# Layers of cubes, each shifted against the one below, drop into a heap that is one island.
constants: {n: 16}
define:
  shift: 0.1*mod(k, 2)
time: {steps: 360, dt: 1/120}
rigid: {sleep: false}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  cube:
    shape: {box: [0.2, 0.2, 0.2]}
    repeat: [n, n, n]
    position: [i/4 + shift, j/4 + shift, (k + 2)/4]
