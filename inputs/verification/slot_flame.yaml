# Half of a slot burner. The flame burns all that comes in, so its mean area is the flow over its speed.
constants: {n: 8, speed: 0.4, flow: 1.2}
gravity: [0, 0]
time: {end: 20}
domain:
  upper: [3, 5]
  cells: [3*n, 5*n]
  boundary:
    all: open
    xlo: slip
    ylo: {type: inflow, velocity: [0, "1.5*flow*max(1 - x^2, 0)"], fuel: x < 1}
gas: {initial: {temperature: 2000}}
fire: {burn_rate: 0, heat: 2000, premixed: {speed: speed, expansion_ratio: 3}}
