# A ram is driven through a plank of rigid pieces: the base motion for inputs/recipes/bend.yaml.
time: {end: 2}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  trestles: {shape: {box: [0.15, 0.7, 1]}, repeat: [2, 1, 1], position: [2*i - 1, 0, 0.5], motion: static}
  plank:
    shape: {box: [3, 0.5, 0.12]}
    position: [0, 0, 1.06]
    fracture: {lattice: [6, 1, 1], jitter: 0.2}
    glue: {strength: 4e5, rebar: {bend: 75}}
  ram: {shape: {capsule: [0.12, 0.6]}, rotation: [90, 0, 0], position: [0, 0, "max(1.26 - 0.45*t, 0.4)"], motion: prescribed}
output: {every: 1/24, geometry: once}
