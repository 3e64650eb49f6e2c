# A ball breaks a wall into a few large pieces: the base motion for inputs/recipes/crumble.yaml and assemble.yaml.
time: {end: 2.5}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  wall:
    shape: {box: [0.25, 3, 2]}
    position: [0, 0, 1]
    density: 2000
    fracture: {pieces: 24}
    glue: {strength: 2e5, to: [ground]}
  ball: {shape: {sphere: 0.3}, position: [-1.6, 0, 1.4], velocity: [7, 0, 0], density: 6000}
output: {every: 1/24, geometry: once}
