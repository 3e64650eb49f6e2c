# A round tower loses its weight from the top down, and a vortex winds its blocks up into the sky.
time: {end: 6, dt: 1/60}
define: {angle: 2*pi*(i + k/2)/12}

bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  block:
    shape: {box: [0.25, 0.44, 0.25]}
    repeat: [12, 1, 12]
    position: [cos(angle), sin(angle), 0.125 + 0.25*k]
    rotation: [0, 0, angle*180/pi]

forces:
  lift:
    type: antigravity
    share: 1.05
    during: [0.5, 99]
    fade: [0.5, 0]
    region: {shape: {plane: [0, 0, -1]}, position: [0, 0, 3.5 - 0.6*t], fade: 0.5}
    vary: 0.03
  funnel:
    type: vortex
    curve: [[0, 0, 0], [0, 0, 4], [1, 0, 7], [4, 0, 10]]
    radius: 1.5
    falloff: 1
    strength: 2.5
    pull: 6
    along: 1
    during: [1, 99]
    fade: [1, 0]
    scale: z > 3.5 - 0.6*t
  gusts: {type: noise, strength: 2, size: 1.5, period: 1, during: [1, 99], fade: [1, 0]}
  air: {type: drag, rate: 0.8, spin_rate: 0.5}

probes:
  height: {body: block, value: z}
  fastest: {body: block, value: speed, reduce: max}
output: {every: 0.05}
