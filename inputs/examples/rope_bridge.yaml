# A cart with four motors drives onto a slack bridge of hinged planks, and is too heavy for it.
constants:
  planks: 10
  width: 0.4                        # of a plank, along the bridge
  bend: 4*pi/180                    # between neighbours, so the planks start on an arc
  radius: width/2/tan(bend/2)
  half: planks*bend/2
  span: 2*radius*sin(half)/cos(bend/2)
  strength: 16000                   # N; at 50000 the cart gets across
define:
  slope: (i + 0.5)*bend - half      # of plank i
  corner: i*bend - half             # and the angle round the arc at which it starts
time: {end: 6, dt: 1/60}

bodies:
  ground: {shape: {plane: [0, 0, 1]}, position: [0, 0, -3]}
  bank:
    shape: {box: [4, 3, 3]}
    repeat: [2, 1, 1]
    position: [(2*i - 1)*(span/2 + 2.02), 0, -1.46]
    motion: static
  plank:
    shape: {box: [width - 0.02, 1.6, 0.08]}
    repeat: [planks, 1, 1]
    position: [radius*sin(slope), 0, radius*(cos(half)/cos(bend/2) - cos(slope))]
    rotation: [0, -slope*180/pi, 0]
    density: 700
  cart: {shape: {box: [1.4, 0.8, 0.25]}, position: [-span/2 - 1.5, 0, 0.5], density: 1500}
  wheel:
    shape: {cylinder: [0.3, 0.15]}
    repeat: [2, 2, 1]
    position: [-span/2 - 2 + i, j - 0.5, 0.34]
    rotation: [90, 0, 0]
    friction: 1.5

joints:
  ends:
    type: hinge
    bodies: [plank, bank]
    repeat: [2, 1, 1]
    at: [(i - 0.5)*span, 0, 0]
    axis: [0, 1, 0]
  deck:
    type: hinge
    bodies: [plank, plank]
    repeat: [planks - 1, 1, 1]
    at: [radius*sin(corner + bend)/cos(bend/2), 0, radius*(cos(half) - cos(corner + bend))/cos(bend/2)]
    axis: [0, 1, 0]
    damping: 20
    breaks: {force: strength}
  axle:
    type: hinge
    bodies: [wheel, cart]
    repeat: [2, 2, 1]
    at: [-span/2 - 2 + i, j - 0.5, 0.34]
    axis: [0, 1, 0]
    motor: {speed: "4*min(t, 1)", max_load: 400}

probes:
  tension: {joint: deck, value: force, reduce: max}
  cart_x: {body: cart, value: x}
  cart_z: {body: cart, value: z}
output: {every: 0.05}
