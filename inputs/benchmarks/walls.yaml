# A field of brick walls that stand apart, 100 bricks each, so that every wall is an island.
constants: {side: 8}
define:
  column: mod(i, 10)
  wall: (i - column)/10
time: {steps: 240, dt: 1/120}
rigid: {sleep: false}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  brick:
    shape: {box: [0.4, 0.2, 0.2]}
    repeat: [10*side, side, 10]
    position: ["6*wall + 0.4*column + 0.1*mod(k, 2)", 6*j, 0.2*(k + 0.5)]
