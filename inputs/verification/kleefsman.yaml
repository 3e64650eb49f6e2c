# A dam breaks against a box, in half of MARIN's tank. The probes are the depth of water at the four gauges on its middle
# plane. Kleefsman, Fekken, Veldman, Iwanowski and Buchner, J. Comput. Phys. 206 (2005) 363.
constants: {n: 40, h: 1/n, cells_along: "floor(3.22*n + 0.5)", dx: 3.22/cells_along}
define:
  depth: liquid*(y < h)/(h*dx^2)
time: {end: 6, cfl: 1}
domain: {upper: [3.22, 0.5, 1], cells: [cells_along, n/2, n]}
liquid:
  fill: x > 1.992 && z < 0.55
bodies:
  box: {shape: {box: [0.161, 0.403, 0.322]}, position: [0.744, 0, 0], motion: static}
probes:
  h1: {value: "depth*max(dx - abs(x - 0.496), 0)", reduce: integral}
  h2: {value: "depth*max(dx - abs(x - 0.992), 0)", reduce: integral}
  h3: {value: "depth*max(dx - abs(x - 1.488), 0)", reduce: integral}
  h4: {value: "depth*max(dx - abs(x - 2.638), 0)", reduce: integral}
