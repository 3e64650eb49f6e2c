"""Joints against mechanics. Mechanisms that do not touch share a deck, since starting a run costs most."""

import math

import numpy as np
import pytest

G = 9.81
CUBE = "{box: [0.2, 0.2, 0.2]}"
MASS = 8
INERTIA = MASS * 0.2**2 / 6


def period(time, values):
    """Between the first and the last upward crossing of 0."""
    i = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    crossings = time[i] - values[i] * (time[i + 1] - time[i]) / (values[i + 1] - values[i])
    return (crossings[-1] - crossings[0]) / (len(crossings) - 1)


def arithmetic_geometric_mean(a, b):
    for _ in range(8):
        a, b = (a + b) / 2, math.sqrt(a * b)
    return a


@pytest.fixture(scope="module")
def swinging(module_pumice):
    return module_pumice.run(f"""
time: {{end: 6, dt: 1/120}}
rigid: {{sleep: false}}
bodies:
  rod: {{shape: {{box: [1, 0.2, 0.2]}}, position: [0.5, 0, 0]}}
  door: {{shape: {{box: [1, 0.2, 0.2]}}, position: [0.5, 2, 0]}}
  bob: {{shape: {{sphere: 0.1}}, position: [0.6, 5, -0.8], velocity: [0, sqrt(9.81*0.6^2/0.8), 0]}}
  weight: {{shape: {CUBE}, repeat: [2, 1, 1], position: [i, 8, 0]}}
  wheel: {{shape: {CUBE}, position: [0, 10, 0], spin: [0, 0, 3]}}
  crank: {{shape: {{box: [1, 0.2, 0.2]}}, repeat: [2, 1, 1], position: [2*i + 0.25, 12, -sqrt(0.1875)],
          rotation: [0, 60, 0]}}
  beam: {{shape: {{box: [2, 0.2, 0.2]}}, position: [1.5, 12, -sqrt(0.75)]}}
joints:
  pivot: {{type: hinge, bodies: [rod], at: [0, 0, 0], axis: [0, 1, 0]}}
  hinges: {{type: hinge, bodies: [door], repeat: [2, 1, 1], at: [0, 1.9 + 0.2*i, 0], axis: [0, 1, 0]}}
  rope: {{type: spring, bodies: [bob], to: [0, 5, 0], limits: [0, 1]}}
  coil: {{type: spring, bodies: [weight], repeat: [2, 1, 1], at: [i, 8, 0], to: [i, 8, 1], stiffness: 800,
         damping: 16*i}}
  torsion: {{type: hinge, bodies: [wheel], axis: [0, 0, 1], stiffness: 2}}
  upper: {{type: hinge, bodies: [crank], repeat: [2, 1, 1], at: [2*i, 12, 0], axis: [0, 1, 0]}}
  lower: {{type: hinge, bodies: [{{name: crank, copy: [i, 0, 0]}}, beam], repeat: [2, 1, 1],
          at: [2*i + 0.5, 12, -sqrt(0.75)], axis: [0, 1, 0]}}
probes:
  rod: {{joint: pivot, value: angle - 90}}
  pull: {{joint: pivot, value: force}}
  door: {{joint: hinges, value: angle - 90}}
  door_pull: {{joint: hinges, value: force, reduce: max}}
  bob_x: {{body: bob, value: x}}
  bob_z: {{body: bob, value: z}}
  free: {{joint: coil, value: length - 1.0981, where: x < 0.5}}
  damped: {{joint: coil, value: length - 1.0981, where: x > 0.5}}
  wheel: {{joint: torsion, value: angle}}
  crank: {{joint: upper, value: angle - 30}}
""").columns()


def test_a_pendulum_keeps_its_period_and_its_swing(swinging):
    inertia = (1 + 0.2**2) / 12 + 0.25
    right = 2 * math.pi * math.sqrt(inertia / (0.5 * G)) / arithmetic_geometric_mean(1, math.cos(math.pi / 4))
    assert period(swinging["time"], swinging["rod"]) == pytest.approx(right, rel=1e-4)
    assert abs(swinging["rod"][-240:]).max() == pytest.approx(90, abs=0.02)
    assert swinging["pull"].max() == pytest.approx(40 * G * (1 + 0.5 / inertia), rel=2e-3)


def test_redundant_hinges_share_the_load(swinging):
    assert swinging["door"] == pytest.approx(swinging["rod"], abs=0.02)
    assert swinging["door_pull"] == pytest.approx(swinging["pull"] / 2, abs=1)


def test_a_closed_loop_swings_as_a_pendulum(swinging):
    inertia, moment = 2 * ((1 + 0.2**2) / 12 + 0.25) + 2, 2 * 0.5 + 2
    right = 2 * math.pi * math.sqrt(inertia / (moment * G)) / arithmetic_geometric_mean(1, math.cos(math.pi / 12))
    assert period(swinging["time"], swinging["crank"]) == pytest.approx(right, rel=1e-4)
    assert abs(swinging["crank"][-240:]).max() == pytest.approx(30, abs=0.02)


def test_a_bob_on_a_rope_keeps_its_circle(swinging):
    assert period(swinging["time"], swinging["bob_x"]) == pytest.approx(2 * math.pi * math.sqrt(0.8 / G), rel=1e-3)
    assert swinging["bob_z"] == pytest.approx(-0.8, abs=2e-3)


def test_springs_follow_the_oscillator(swinging):
    time, damped = swinging["time"], math.sqrt(99)
    assert swinging["free"] == pytest.approx(-0.0981 * np.cos(10 * time), abs=1e-3)
    decaying = np.exp(-time) * (np.cos(damped * time) + np.sin(damped * time) / damped)
    assert swinging["damped"] == pytest.approx(-0.0981 * decaying, abs=1e-3)
    frequency = math.sqrt(2 / INERTIA)
    assert np.radians(swinging["wheel"]) == pytest.approx(3 / frequency * np.sin(frequency * time), abs=1e-3)


@pytest.fixture(scope="module")
def driven(module_pumice):
    return module_pumice.run(f"""
constants: {{weight: 8*9.81}}
time: {{end: 1.5, dt: 1/100}}
bodies:
  arm: {{shape: {CUBE}, position: [1, 0, 0]}}
  lift: {{shape: {CUBE}, position: [0, 2, 0]}}
  stick: {{shape: {CUBE}, position: [0.6, 4, 0.8]}}
  top: {{shape: {CUBE}, position: [0, 6, 0], spin: [0, 0, -2]}}
  wheel: {{shape: {CUBE}, position: [0, 8, 0]}}
  hoist: {{shape: {CUBE}, repeat: [2, 1, 1], position: [i, 10, 0]}}
  servo: {{shape: {CUBE}, position: [1, 12, 0]}}
  lamp: {{shape: {CUBE}, repeat: [2, 2, 1], position: [3*i + j, 14 + j, 0]}}
  bar: {{shape: {CUBE}, repeat: [2, 2, 1], position: [3*i + j, 18 + j, 0]}}
joints:
  stop: {{type: hinge, bodies: [arm], at: [0, 0, 0], axis: [0, -1, 0], limits: [-30, 10]}}
  rail: {{type: slider, bodies: [lift], axis: [0.6, 0, -0.8], limits: [-1, 2]}}
  cone: {{type: ball, bodies: [stick], at: [0, 4, 0], axis: [0.6, 0, 0.8], cone: 40}}
  twist: {{type: ball, bodies: [top], limits: [-50, 0]}}
  axle: {{type: hinge, bodies: [wheel], axis: [1, 0, 0], motor: {{speed: 10, max_load: 1}}}}
  winch: {{type: slider, bodies: [hoist], repeat: [2, 1, 1], at: [i, 10, 0], axis: [0, 0, 1],
          motor: {{speed: 0.1, max_load: weight*(0.9 + 0.2*i)}}}}
  servo: {{type: hinge, bodies: [servo], at: [0, 12, 0], axis: [0, 1, 0],
          motor: {{target: 20*(1 - cos(3*t)), max_load: 200}}}}
  cord: {{type: ball, bodies: [lamp], repeat: [2, 1, 1], at: [3*i, 14, 0.1],
         breaks: {{force: weight*(0.999 + 0.002*i)}}}}
  bracket: {{type: fixed, bodies: [{{name: lamp, copy: [i, 1, 0]}}], repeat: [2, 1, 1], at: [3*i, 15, 0],
            breaks: {{torque: weight*(0.999 + 0.002*i)}}}}
  pulled: {{type: fixed, bodies: [bar], repeat: [2, 1, 1], at: [3*i, 18, 0],
           yields: {{force: weight*(0.9 + 0.2*i), stretch: 0.4905}}}}
  bent: {{type: fixed, bodies: [{{name: bar, copy: [i, 1, 0]}}], repeat: [2, 1, 1], at: [3*i + 0.9, 19, 0],
         yields: {{torque: "0.1*weight*(i ? 1.1 : 3/pi)"}}}}
probes:
  arm: {{joint: stop, value: angle}}
  lift: {{joint: rail, value: travel}}
  swing: {{joint: cone, value: swing}}
  twist: {{joint: twist, value: angle}}
  wheel: {{joint: axle, value: rate}}
  turns: {{joint: axle, value: angle}}
  stalled: {{joint: winch, value: rate, reduce: min}}
  lifted: {{joint: winch, value: rate, reduce: max}}
  effort: {{joint: winch, value: effort, reduce: max}}
  servo: {{joint: servo, value: angle}}
  weak: {{body: lamp, value: z, where: x < 2}}
  strong: {{body: lamp, value: moved, where: x > 2, reduce: max}}
  stretch: {{joint: pulled, value: length, where: x < 2}}
  torn: {{joint: pulled, value: broken, reduce: sum}}
  bend: {{joint: bent, value: angle, where: x < 2}}
  held: {{body: bar, value: moved, where: x > 2, reduce: max}}
""").columns()


@pytest.mark.parametrize(("probe", "limit"), [("arm", -30), ("lift", 2), ("swing", 40), ("twist", -50)])
def test_limits_stop_a_joint_dead(driven, probe, limit):
    assert (driven[probe] / limit).max() == pytest.approx(1, abs=1e-4)
    assert driven[probe][-30:] == pytest.approx(limit, rel=1e-4)


def test_motors_keep_their_speed_up_to_their_load(driven):
    time = driven["time"]
    assert driven["wheel"] == pytest.approx(np.minimum(time / INERTIA, 10), abs=1e-4)
    assert math.radians(driven["turns"][-1]) == pytest.approx(15 - 50 * INERTIA, rel=1e-3)
    assert driven["stalled"] == pytest.approx(-0.1 * G * time, abs=1e-6)
    assert driven["lifted"][-1] == pytest.approx(0.1, rel=1e-4)
    assert driven["effort"][-1] == pytest.approx(MASS * G, rel=1e-6)
    assert driven["servo"] == pytest.approx(20 * (1 - np.cos(3 * time)), abs=0.01)


def test_a_motor_of_any_strength_stalls_at_a_limit_and_backs_off(pumice):
    result = pumice.run(f"""
time: {{end: 1, dt: 0.05}}
bodies:
  flap: {{shape: {CUBE}, repeat: [4, 1, 1], position: [i, 0, 0]}}
joints:
  drive: {{type: hinge, bodies: [flap], repeat: [4, 1, 1], at: [i, 0, 0], axis: [0, 0, 1], limits: [-30, 30],
          motor: {{speed: "t < 0.5 ? 10 : -10", max_load: 10^(5 + i^2)}}}}
probes:
  least: {{joint: drive, value: angle, reduce: min}}
  most: {{joint: drive, value: angle, reduce: max}}
  effort: {{joint: drive, value: effort, where: x < 0.5}}
""")
    time, limit = result["time"], math.radians(30)
    right = np.clip(np.where(time < 0.5, 10 * time, limit - 10 * (time - 0.5)), -limit, limit)
    assert np.radians(result["least"]) == pytest.approx(right, abs=1e-4)
    assert np.radians(result["most"]) == pytest.approx(right, abs=1e-4)
    assert result["effort"][[5, 12, 20]] == pytest.approx([1e5, 0, -1e5], abs=1)


def test_a_ball_bounces_off_all_that_is_joined_to_what_it_hits(pumice):
    rows = ["hinged", "fixed", "torn", "braked", "slipping", "glued", "unstuck"]
    result = pumice.run(
        f"""
time: {{end: 0.05, dt: 0.01}}
gravity: [0, 0, 0]
bodies:
  ball: {{shape: {{sphere: 0.1}}, density: 6000/pi, repeat: [1, 7, 1], position: [-0.3, j, 0], velocity: [5, 0, 0],
         restitution: 0.8, friction: 0}}
  block: {{shape: {CUBE}, repeat: [1, 5, 1], position: [0, j, 0]}}
  glued: {{shape: {CUBE}, position: [0, 5, 0], fracture: {{lattice: [1, 2, 2]}}, glue: {{strength: 1e12}}}}
  knob: {{shape: {CUBE}, position: [0, 6, 0]}}
  base: {{shape: {CUBE}, position: [0, 6, 0.2], glue: {{strength: 1e5, to: [roof]}}}}
  roof: {{shape: {CUBE}, position: [0, 6, 0.4], motion: static}}
joints:
  hinged: {{type: hinge, bodies: [block], at: [0, 0, 0.1], axis: [0, 1, 0]}}
  fixed: {{type: fixed, bodies: [block], at: [0, 1, 0]}}
  torn: {{type: fixed, bodies: [block], at: [0, 2, 0], breaks: {{force: 100}}}}
  brake: {{type: slider, bodies: [block], repeat: [2, 1, 1], at: [0, 3 + i, 0], axis: [1, 0, 0],
          motor: {{speed: 0, max_load: "i ? 0.01 : 1e9"}}}}
  neck: {{type: fixed, bodies: [knob, base]}}
probes:
"""
        + "".join(f"  {row}: {{body: ball, value: u, where: abs(y - {j}) < 0.5}}\n" for j, row in enumerate(rows))
    )
    masses = {"hinged": MASS + INERTIA / 0.1**2, "fixed": math.inf, "braked": math.inf}
    for row in rows[:-1]:
        assert result[row][-1] == pytest.approx(5 - 1.8 * 5 / (1 + MASS / masses.get(row, MASS)), abs=1e-3), row
    assert result["bonds"][[0, -1]].tolist() == [5, 4]  # the neck passes the blow on to the base's glue
    assert result["unstuck"][-1] > -1


def test_a_light_jointed_shelf_stops_and_bears_a_heavy_body(pumice):
    result = pumice.run("""
time: {end: 1, dt: 0.1}
bodies:
  shelf: {shape: {box: [3, 1, 0.02]}, density: 100, repeat: [1, 2, 1], position: [0, 2*j, -0.01]}
  ball: {shape: {sphere: 0.3}, density: 8000, position: [0, 0, 0.5], velocity: [0, 0, -5]}
  crate: {shape: {box: [0.5, 0.5, 0.5]}, density: 1e5, position: [-1, 2, 0.25], velocity: [3, 0, 0]}
joints:
  bracket: {type: fixed, bodies: [shelf], repeat: [1, 2, 1], at: [0, 2*j, 0]}
probes:
  ball: {body: ball, value: z}
  crate: {body: crate, value: z}
  slid: {body: crate, value: moved}
  load: {joint: bracket, value: force, reduce: max}
""")
    assert result["ball"][1:] == pytest.approx(0.3, abs=1e-4)
    assert result["crate"] == pytest.approx(0.25, abs=1e-4)
    assert result["slid"][-1] == pytest.approx(3**2 / (2 * 0.6 * G), rel=0.01)
    assert result["load"][-1] == pytest.approx((12500 + 6) * G, rel=1e-4)


def test_joints_break_at_their_loads(driven):
    assert driven["weak"][-1] == pytest.approx(-G * 1.5**2 / 2, rel=2e-3)
    assert driven["strong"].max() < 1e-6
    assert list(driven["joints"][[0, 1, -1]]) == [16, 14, 13]


def test_a_joint_yields_before_it_breaks(driven):
    time = driven["time"]
    assert driven["stretch"][:100] == pytest.approx(0.1 * G * time[:100] ** 2 / 2, abs=1e-3)
    assert time[driven["torn"] == 1][0] == pytest.approx(1, abs=0.011)
    assert driven["bend"][-1] == pytest.approx(30, abs=0.5)  # where the weight's work, sin a, equals 3 a / pi
    assert driven["held"].max() < 1e-4


CHAIN = """
constants: {n: 12, heavy: 500, a: 60*pi/180, l: 0.3}
time: {end: 6, dt: 1/60}
rigid: {sleep: false}
bodies:
  link: {shape: {box: [0.06, 0.06, l]}, repeat: [n, 1, 1], position: [(i + 0.5)*l*sin(a), 0, -(i + 0.5)*l*cos(a)],
         rotation: [0, -a*180/pi, 0]}
  ball: {shape: {sphere: 0.3}, position: [(n*l + 0.3)*sin(a), 0, -(n*l + 0.3)*cos(a)], density: heavy*1.08/(0.036*pi)}
joints:
  hook: {type: ball, bodies: [link], at: [0, 0, 0]}
  chain: {type: ball, bodies: [link, link], repeat: [n - 1, 1, 1], at: [(i + 1)*l*sin(a), 0, -(i + 1)*l*cos(a)]}
  eye: {type: ball, bodies: [ball, link], at: [n*l*sin(a), 0, -n*l*cos(a)]}
probes:
  gap: {joint: chain, value: length, reduce: max}
  x: {body: ball, value: x}
  speed: {body: ball, value: speed}
"""


@pytest.mark.parametrize("heavy", [500, 10000])
def test_a_heavy_ball_swings_on_a_light_chain(pumice, heavy):
    result = pumice.run(CHAIN, f"constants.heavy={heavy}").columns()
    energy = result["rigid_energy"] / (heavy * 1.08 * G * 3.9 / 2)  # in units of the swing's
    assert result["gap"].max() < 1e-4
    assert energy == pytest.approx(energy[0], abs=0.01)
    assert result["x"].min() == pytest.approx(-result["x"][0], rel=0.005)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_tumbling_chain_keeps_its_momentum_and_its_limits(pumice, seed):
    result = pumice.run(f"""
time: {{end: 1, dt: 1/60}}
gravity: [0, 0, 0]
define: {{a: "noise(i + 0.5, {seed}.3, 0.2)", b: "noise(i + 0.5, {seed}.3, 5.2)", c: "noise(i + 0.5, {seed}.3, 9.2)"}}
bodies:
  bone: {{shape: {{box: [0.5, 0.1, 0.06]}}, repeat: [6, 1, 1], position: [0.5*i, 0, 0], density: 10^(3 + 2*a),
         spin: [30*a, 30*b, 30*c], velocity: [0, 10*c, 10*b]}}
joints:
  hip: {{type: ball, bodies: [bone, bone], repeat: [3, 1, 1], at: [0.25 + i, 0, 0], axis: [1, 0, 0], cone: 50,
        limits: [-20, 20]}}
  knee: {{type: hinge, bodies: [bone, bone], repeat: [2, 1, 1], at: [0.75 + i, 0, 0], axis: [a, 1, b],
         limits: [-90, 0]}}
probes:
  gap: {{joint: hip, value: length, reduce: max}}
  beyond: {{joint: hip, value: "max(swing - 50, abs(angle) - 20)", reduce: max}}
  knee: {{joint: knee, value: abs(angle + 45), reduce: max}}
  momentum: {{body: bone, value: lz + mass*(x*v - y*u), reduce: sum}}
""").columns()
    assert result["gap"].max() < 1e-4
    assert result["beyond"].max() == pytest.approx(0, abs=0.1)
    assert result["knee"].max() == pytest.approx(45, abs=0.1)
    assert result["momentum"] == pytest.approx(result["momentum"][0], rel=1e-3)
    assert np.diff(result["rigid_energy"]).max() < 1e-3 * result["rigid_energy"][0]


def test_fast_rotors_are_resolved(pumice):
    result = pumice.run("""
time: {end: 0.2, dt: 1/60}
bodies:
  top: {shape: {cylinder: [0.4, 0.1]}, position: [0.2, 0, 0], rotation: [0, 90, 0], spin: [1000, 0, 0]}
  blade: {shape: {box: [1, 0.2, 0.2]}, position: [0.3, 5, 0]}
joints:
  point: {type: ball, bodies: [top], at: [0, 0, 0]}
  hub: {type: hinge, bodies: [blade], at: [0, 5, 0], axis: [0, 0, 1], motor: {speed: 1000, max_load: 1e7}}
probes:
  precession: {body: top, value: y/x}
  pull: {joint: hub, value: force}
  turn: {joint: hub, value: angle*pi/180}
""").columns()
    assert result["precession"][-1] == pytest.approx(0.2 * G * 0.2 / (0.08 * 1000), rel=0.02)
    assert result["pull"][-1] == pytest.approx(40 * 0.3 * 1000**2, rel=0.01)
    assert result["turn"][-1] == pytest.approx(200, rel=0.01)


def test_joints_hold_every_kind_of_body(pumice):
    result = pumice.run(f"""
time: {{end: 1.5, dt: 1/60}}
bodies:
  crane: {{shape: {CUBE}, position: [t^2, 0, 0], rotation: [0, 0, 40*t^2], motion: prescribed}}
  load: {{shape: {CUBE}, position: [0, 1, 0]}}
  post: {{shape: {CUBE}, repeat: [2, 1, 1], position: [i, 4, 0], motion: static}}
  ring: {{shape: {CUBE}, repeat: [2, 1, 1], position: [i, 4, 0.3]}}
  slab: {{shape: {{box: [1, 1, 0.2]}}, position: [0, 8, 0], fracture: {{pieces: 6}}, glue: {{strength: 1e7}}}}
joints:
  grip: {{type: fixed, bodies: [load, crane]}}
  through: {{type: slider, bodies: [ring, post], at: [0, 4, 0], axis: [0, 0, 1]}}
  onto: {{type: slider, bodies: [ring, post], at: [1, 4, 0], axis: [0, 0, 1], collide: true}}
  ropes: {{type: spring, bodies: [slab], repeat: [2, 2, 1], at: [0.8*i - 0.4, 7.6 + 0.8*j, 0],
          to: [0.8*i - 0.4, 7.6 + 0.8*j, 1], limits: [0, 1]}}
probes:
  x: {{body: load, value: x - t^2 + sin(40*t^2*pi/180)}}
  through: {{joint: through, value: travel}}
  onto: {{joint: onto, value: travel}}
  weight: {{joint: ropes, value: fz, reduce: sum}}
""").columns()
    assert result["x"] == pytest.approx(0, abs=1e-4)
    assert result["through"][-1] == pytest.approx(-G * 1.5**2 / 2, rel=2e-3)
    assert result["onto"][-1] == pytest.approx(-0.1, abs=1e-3)
    assert result["weight"][-1] == pytest.approx(200 * G, rel=1e-4)


SCRAPYARD = f"""
time: {{end: 0.6, dt: 1/50}}
bodies:
  ground: {{shape: {{plane: [0, 0, 1]}}}}
  link: {{shape: {CUBE}, repeat: [5, 4, 1], position: [0.25*i, j, 0.6], velocity: [0, 0, -i*j]}}
joints:
  hook: {{type: hinge, bodies: [link], repeat: [1, 4, 1], at: [-0.1, j, 0.6], axis: [0, 1, 0], limits: [-5, 60],
         motor: {{target: 50*t, max_load: 30}}}}
  chain: {{type: ball, bodies: [link, link], repeat: [3, 4, 1], at: [0.125 + 0.25*i, j, 0.6], damping: 1,
          breaks: {{force: 3000}}}}
  bar: {{type: fixed, bodies: [link, link], repeat: [1, 4, 1], at: [0.875, j, 0.6], yields: {{torque: 20, bend: 40}}}}
  coil: {{type: spring, bodies: [{{name: link, copy: [4, 0, 0]}}, {{name: link, copy: [4, 1, 0]}}], stiffness: 500,
         rest: 0.5}}
forces:
  gust: {{type: noise, strength: 20, vary: 0.5, during: [0.111, 0.5], fade: [0.1, 0.1]}}
  air: {{type: drag, coefficient: 100}}
probes:
  load: {{joint: chain, value: force, reduce: sum}}
output: {{every: 0.6, precision: double}}
checkpoint: {{every: 1}}
"""


def test_ranks_and_restarts_change_no_bit(pumice):
    straight = pumice.run(SCRAPYARD)
    assert 0 < straight["joints"][-1] < straight["joints"][0] == 21
    assert len(straight.dataset("joints", "VTKHDF/CellData/force")) == straight["joints"][-1]
    first = pumice.run(SCRAPYARD, "time.steps=11", ranks=3)
    resumed = pumice.run(SCRAPYARD, "--restart", out=first.folder, ranks=2)
    assert np.array_equal(resumed.poses(), straight.poses())
    np.testing.assert_equal(resumed.columns(), straight.columns())


@pytest.mark.parametrize(
    ("joint", "words"),
    [
        ("type: hinge, bodies: [a]", "joints.it: a hinge needs an axis"),
        ("type: hinge, bodies: [a], axis: [0, 0, 0]", "joints.it.axis: this has no direction"),
        ("type: ball, bodies: [pairs]", "did you mean pair"),
        ("type: ball, bodies: [pair]", "could be any of 2 bodies"),
        ("type: ball, bodies: [a, a], at: [0, 0, 0]", "no body left"),
        ("type: ball, bodies: [{name: pair, copy: [2, 0, 0]}]", "its last is [1, 0, 0]"),
        ("type: ball, bodies: [floor]", "only dynamic bodies"),
        ("type: ball, bodies: [a], repeat: [2, 1, 1]", "use i in"),
        ("type: spring, bodies: [a], to: [0, 0, 5], limits: [0, 2]", "starts at 4, which is outside"),
        ("type: ball, bodies: [a], motor: {max_load: 1}", "a `speed` or a `target`"),
        ("type: ball, bodies: [a], motor: {speed: sqrt(0.05 - t), max_load: 1}", "joints.it.motor: its expression"),
    ],
)
def test_bad_joints_are_refused_by_name(pumice, joint, words):
    deck = f"""
time: {{end: 0.1}}
bodies:
  floor: {{shape: {{plane: [0, 0, 1]}}}}
  a: {{shape: {CUBE}, position: [0, 0, 1]}}
  pair: {{shape: {CUBE}, repeat: [2, 1, 1], position: [i, 1, 1]}}
joints: {{it: {{{joint}}}}}
"""
    assert words in pumice.run(deck, status=1 if "sqrt" in joint else 2).text


def test_a_wrecking_ball_breaks_only_what_it_can_load(pumice):
    """Stopping the ball dead would overload every bond. The bricks that it meets cannot pass that load on."""
    lower = ["constants.lift=0", "constants.hook_y=-2.12", "bodies.ball.velocity=[0, 7, 0]"]
    pushed = "probes.pushed={body: wall, value: mass*v, reduce: sum}"
    deck = pumice.source / "inputs" / "examples" / "wrecking_ball.yaml"
    result = pumice.run(deck, *lower, pushed, "time.end=0.04", "insitu=null", "output.every=0.04")
    assert 0.6 < result["bonds"][-1] / result["bonds"][0] < 0.99
    in_far_wall = [(result.dataset("bonds", "VTKHDF/Points", frame)[:, 1] > 1.4).sum() for frame in (0, -1)]
    assert in_far_wall[1] > 0.9 * in_far_wall[0]  # a crack may reach it, but it is not shattered
    lost = 7800 * 4 / 3 * math.pi * 0.45**3 * (7 - result["ball_speed"][-1])
    assert 0.5 < result["pushed"][-1] / lost < 1.05  # its momentum goes to the bricks, not through bonds to the ground


def test_a_column_that_only_its_rebar_holds_stands_still(pumice):
    result = pumice.run("""
time: {end: 0.7, dt: 1/60}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  column: {shape: {box: [0.4, 0.4, 3]}, position: [0, 0, 1.5], density: 2400, fracture: {pieces: 40},
           glue: {strength: 1, to: [ground], rebar: {strength: 2e6}}}
probes:
  moved: {body: column, value: moved, reduce: max}
  speed: {body: column, value: speed, reduce: max}
""").columns()
    assert result["bonds"][-1] < 0.1 * result["bonds"][0]
    assert result["moved"].max() < 0.005
    assert result["speed"][-1] < 0.005


CURTAIN = """
constants: {n: 50, m: 84}
time: {end: 0.01, dt: 0.01}
bodies:
  bead: {shape: {sphere: 0.04}, repeat: [n, 1, m], position: [0.1*i, 0, -0.1*k - 0.05]}
joints:
  hook: {type: ball, bodies: [bead], repeat: [n, 1, 1], at: [0.1*i, 0, 0]}
  down: {type: ball, bodies: [bead, bead], repeat: [n, 1, m - 1], at: [0.1*i, 0, -0.1*k - 0.1]}
  across: {type: ball, bodies: [bead, bead], repeat: [n - 1, 1, 1], at: [0.1*i + 0.05, 0, -0.05]}
probes:
  pull: {joint: hook, value: fz, reduce: sum}
  weight: {body: bead, value: 9.81*mass, reduce: sum}
"""


def test_a_set_of_joints_is_never_cut_into_chunks(pumice):
    result = pumice.run(CURTAIN)
    assert result["pull"][-1] == pytest.approx(result["weight"][-1], rel=1e-4)
    assert "connect 16400 bodies" in pumice.run(CURTAIN, "constants.n=200", "constants.m=82", ranks=2, status=2).text
