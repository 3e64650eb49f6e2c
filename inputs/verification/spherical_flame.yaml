# An eighth of a spherical flame. Its products stay at rest, so its radius R grows at ratio * speed, and the unburnt gas
# at a radius r moves out at (ratio - 1) * speed * (R/r)^2.
constants: {n: 32, speed: 0.5, ratio: 6}
define:
  r: sqrt(x^2 + y^2 + z^2)
gravity: [0, 0, 0]
time: {end: 0.08}
domain: {upper: [1, 1, 1], cells: [n, n, n], boundary: {all: slip, xhi: open, yhi: open, zhi: open}}
gas: {initial: {fuel: 1, temperature: "500 + 2000*max(0.2 - r, -0.25)"}}
fire: {burn_rate: 0, heat: 1500, premixed: {speed: speed, expansion_ratio: ratio}}
probes:
  volume: {value: "min(max(0.5 - n*flame_distance, 0), 1)", reduce: mean}
  behind: {value: "sqrt(u^2 + v^2 + w^2)*(flame_distance < -3/n)", reduce: max}
  ahead: {value: "(u + v + w)/sqrt(3)", at: [0.55/sqrt(3), 0.55/sqrt(3), 0.55/sqrt(3)]}
