# A ball plunges into a patch of water, whose surface blends into an ocean.
#   pumice run splash.yaml --out splash    then: pumice render splash
time: {end: 1.5, cfl: 1}
domain: {upper: [1.5, 1.5, 1], cells: [54, 54, 36]}
liquid:
  fill: z < 0.4
  surface: {ocean: {level: 0.4, height: 0.06, period: 0.8, direction: 30, extent: 1}}
  whitewater: {emission: {speed: [0.5, 2], aeration_rate: 3e5}, ripples: {wavelength: 0.06}}
bodies: {ball: {shape: {sphere: 0.15}, position: [0.75, 0.75, 0.7], velocity: [0, 0, -3], density: 700}}
output: {every: 1/24, views: [surface, bodies, whitewater]}
