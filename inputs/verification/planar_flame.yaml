# A plane flame runs from the closed end of a tube. Its products stay at rest, so it moves at ratio * speed, and drives
# the unburnt gas ahead of it at (ratio - 1) * speed.
constants: {n: 64, speed: 0.5, ratio: 6}
gravity: [0, 0]
time: {end: 0.2}
domain: {upper: [1, 1/n], cells: [n, 1], boundary: {xhi: open}}
gas: {initial: {fuel: 1, temperature: "500 + 2000*max(0.15 - x, -0.25)"}}
fire: {burn_rate: 0, heat: 1500, premixed: {speed: speed, expansion_ratio: ratio}}
probes:
  front: {value: "min(max(0.5 - n*flame_distance, 0), 1)", reduce: mean}
  behind: {value: u, at: [0.05, 0]}
  ahead: {value: u, at: [0.95, 0]}
