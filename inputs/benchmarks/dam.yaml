# A block of water collapses in a closed box.
constants: {n: 64}
time: {steps: 60, dt: 0.25/n}
domain: {upper: [1, 1, 1], cells: [n, n, n]}
liquid: {fill: x < 0.4 && z < 0.6}
