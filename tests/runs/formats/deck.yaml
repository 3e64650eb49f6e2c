# The run that each archive here holds, to t = 0.2. After raising a format version, add one and keep the others:
#   pumice run deck.yaml --out run && rm run/summary.json && tar -cJf VERSION.tar.xz --owner=0 --group=0 run
time: {end: 0.2, dt: 0.05}
domain: {upper: [1, 1, 1], cells: [4, 4, 4], boundary: {all: periodic}}
gas: {method: flip, flip: {per_cell: 1}, force: [2, 0, 0], initial: {smoke: 3}}
bodies:
  ground: {shape: {plane: [0, 0, 1]}, position: [0, 0, -10]}
  slider: {shape: {box: [1, 1, 1]}, position: [5, 0, -9.5], velocity: [6, 0, 0]}
  pair: {shape: {box: [1, 1, 1]}, repeat: [2, 1, 1], position: [10 + i, 5, 0], glue: {strength: 1e6}}
  bob: {shape: {sphere: 0.5}, position: [5, 10, 0]}
joints:
  string: {type: ball, bodies: [bob], at: [5, 10, 1]}
probes:
  slide: {body: slider, value: u}
  fall: {body: pair, value: z}
  hang: {body: bob, value: z}
  mean_u: {value: u, reduce: mean, average: {}}
output: {every: 0.2}
checkpoint: {}
