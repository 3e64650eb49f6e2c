# The cache that each shapes_LAYOUT archive here holds. After raising SHAPE_LAYOUT, add one and keep the others:
#   pumice run shapes.yaml --out run && rm run/summary.json && tar -cJf shapes_LAYOUT.tar.xz --owner=0 --group=0 run
time: {end: 0.1, dt: 0.1}
bodies:
  ball: {shape: {sphere: 0.5}, position: [5, 0, 0]}
  convex: {shape: {box: [1, 1, 2]}, position: [10, 0, 0], fracture: {pieces: 2}}
  concave: {shape: {box: [1, 1, 3]}, fracture: {cuts: [{box: [1, 1, 4], at: [0.5, 0.5, 0]}]}}
output: {every: 0.1, geometry: once}
