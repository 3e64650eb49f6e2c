# A brick house is hit by a three-tonne wrecking ball on a chain.
#   pumice run wrecking_ball.yaml                          pictures in insitu/, frames for ParaView
#   pumice run wrecking_ball.yaml constants.strength=3e6   stronger mortar, and larger fragments
constants:
  strength: 4e5      # of the mortar, Pa
  side: 3.3          # of the house
  height: 2.25
  thick: 0.15
  pitch: 30*pi/180   # of the roof
  ridge: side/2*tan(pitch)
  links: 16
  link: 0.35         # the length of one
  radius: 0.45       # of the ball
  lift: 55*pi/180    # the angle at which it is let go
  hook_x: 1.1
  hook_y: -side/2 - 0.6
  hook_z: 7
  down_y: -sin(lift)
  down_z: -cos(lift)
define:
  turn: i*pi/2                                # of wall i
  slant: (2*j - 1)*pitch                      # of the roof's side j
  run: (2*j - 1)*(0.32*i + 0.17)*cos(pitch)   # from the ridge to its plank i
time: {end: 4, dt: 1/60}

bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  wall:
    shape: {box: [side, thick, height]}
    repeat: [4, 1, 1]
    position: [(side - thick)/2*sin(turn), -(side - thick)/2*cos(turn), height/2]
    rotation: [0, 0, 90*i]
    density: 1900
    fracture:
      bricks:
        size: [0.3, thick, 0.125]
        mortar: 0
        corners: both
        openings:  # a door in one wall, and a window in the others
          - {at: [0.6, 0], size: [0.75*(i == 1), 1.75]}
          - {at: [1.2 + 0.75*(i == 1) - 0.6*(i == 0), 1], size: [0.75, 0.75]}
    glue: {strength: strength, noise: 0.3, to: [ground]}
  gable:
    shape:
      hull: [[0, -side/2, 0], [0, side/2, 0], [0, 0, ridge], [thick, -side/2, 0], [thick, side/2, 0], [thick, 0, ridge]]
    repeat: [2, 1, 1]
    position: [(side - thick)*i - side/2, 0, height]
    density: 500
  roof:
    shape: {box: [side + 0.3, 0.3, 0.05]}
    repeat: [6, 2, 1]
    position: [0, run + 0.025*sin(slant), height + ridge - run*tan(slant) + 0.025*cos(slant)]
    rotation: [-slant*180/pi, 0, 0]
    density: 500
    glue: {strength: 1e5, to: [gable]}
  chain:
    shape: {capsule: [0.06, link - 0.12]}
    repeat: [links, 1, 1]
    position: [hook_x, hook_y + down_y*link*(i + 0.5), hook_z + down_z*link*(i + 0.5)]
    rotation: [-lift*180/pi, 0, 0]
    density: 7800
  ball:
    shape: {sphere: radius}
    position: [hook_x, hook_y + down_y*(link*links + radius), hook_z + down_z*(link*links + radius)]
    density: 7800
  jib: {shape: {box: [5, 0.25, 0.25]}, position: [hook_x - 2.3, hook_y, hook_z + 0.2], motion: static}
  mast: {shape: {box: [0.3, 0.3, hook_z + 0.4]}, position: [hook_x - 4.8, hook_y, hook_z/2 + 0.2], motion: static}

joints:
  hook: {type: ball, bodies: [chain, jib], at: [hook_x, hook_y, hook_z]}
  pins:
    type: ball
    bodies: [chain, chain]
    repeat: [links - 1, 1, 1]
    at: [hook_x, hook_y + down_y*link*(i + 1), hook_z + down_z*link*(i + 1)]
    damping: 1
  eye: {type: ball, bodies: [ball, chain], at: [hook_x, hook_y + down_y*link*links, hook_z + down_z*link*links]}

probes:
  ball_speed: {body: ball, value: speed}
  pull: {joint: hook, value: force}
  fallen: {body: wall, value: moved > 0.2, reduce: sum}
output: {every: 0.1}
insitu:
  every: 0.25
  parameters: {azimuth: -35, elevation: 14, zoom: 1.5}
