"""Rigid bodies through the whole program: ranks, files, probes, warnings and refusals."""

import math

import h5py
import numpy as np
import pytest

EXACT_FRAMES = "output={every: 100, precision: double}"

WALLS = """
time: {end: 1.5, dt: 1/60}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  brick:
    shape: {box: [0.4, 0.2, 0.2]}
    repeat: [4, 6, 5]
    position: ["0.4*i + 0.1*mod(k, 2)", 1.2*j, 0.1 + 0.2*k]
  ball: {shape: {sphere: 0.25}, position: [0.6, -1, 0.7], velocity: [0, 9, 0], density: 8000}
probes:
  top: {body: brick, value: z, reduce: max}
  upset: {body: brick, value: moved > 0.2, reduce: sum}
"""

SLOPE = """
constants: {angle: 20}
gravity: [9.81*sin(angle*pi/180), 0, -9.81*cos(angle*pi/180)]
time: {end: 1, dt: 0.05}
bodies:
  ground: {shape: {plane: [0, 0, 1]}, friction: 0.5}
  block: {shape: {box: [0.4, 0.4, 0.2]}, position: [0, 0, 0.1], friction: 0.5}
  ball: {shape: {sphere: 0.1}, position: [0, 2, 0.1], friction: 0.5}
probes:
  block_u: {body: block, value: u}
  ball_u: {body: ball, value: u}
"""

STACK = """
constants: {n: 20, heavy: 1}
time: {end: 10, dt: 1/120}
rigid: {sleep: false}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  cube:
    shape: {box: [1, 1, 1]}
    repeat: [1, 1, n]
    position: [0, 0, 0.5 + k]
    density: "k == n - 1 ? 1000*heavy : 1000"
probes:
  drift: {body: cube, value: moved, reduce: max}
"""


def test_walls_fall_the_same_on_any_ranks(pumice):
    one, two, three = (pumice.run(WALLS, EXACT_FRAMES, ranks=ranks) for ranks in (1, 2, 3))
    assert one["islands"][0] == 7
    assert one["upset"][-1] > 20
    for other in (two, three):
        assert one.poses().tobytes() == other.poses().tobytes()
        for column in ("bodies", "contacts", "islands", "rigid_energy", "penetration", "top"):
            assert np.array_equal(one[column], other[column]), column
        assert sum(other.summary["bodies_per_rank"]) == 121


def test_separate_walls_are_dealt_evenly(pumice):
    result = pumice.run(WALLS, "bodies.ball=null", "time.end=0.1", ranks=3)
    assert result.summary["bodies_per_rank"] == [40, 40, 40]


@pytest.mark.parametrize("angle", [26, 27, 40])
def test_a_block_slides_beyond_the_angle_of_friction(pumice, angle):
    result = pumice.run(SLOPE, f"constants.angle={angle}")
    sine, cosine = math.sin(math.radians(angle)), math.cos(math.radians(angle))
    assert result["block_u"][-1] == pytest.approx(9.81 * max(sine - 0.5 * cosine, 0), abs=0.01)
    assert result["ball_u"][-1] == pytest.approx(5 / 7 * 9.81 * sine, rel=1e-3)


def test_twenty_cubes_stand_and_five_carry_a_heavy_one(pumice):
    assert pumice.run(STACK)["drift"].max() < 0.05
    assert pumice.run(STACK, "constants.n=6", "constants.heavy=100")["drift"].max() < 0.1


def test_a_throw_lands_on_the_domains_floor_without_a_fixed_step(pumice):
    deck = """
time: {end: 3}
domain: {upper: [4, 2, 2], cells: [8, 4, 4]}
gas: {}
bodies:
  box: {shape: {box: [0.6, 0.6, 0.4]}, position: [1, 1, 1], velocity: [1, 0, 0]}
probes:
  height: {body: box, value: z}
"""
    result = pumice.run(deck, ranks=2)
    flying = result["time"] < 0.4
    assert result["height"][flying] == pytest.approx(1 - 9.81 / 2 * result["time"][flying] ** 2, abs=1e-12)
    assert result["height"][-1] == pytest.approx(0.2, abs=1e-4)
    assert result["rigid_energy"][0] == pytest.approx(144 * (0.5 + 9.81), rel=1e-14)


def test_a_crushed_body_is_warned_of(pumice):
    deck = """
time: {end: 1, dt: 0.01}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  nut: {shape: {box: [0.2, 0.2, 0.2]}, position: [0, 0, 0.1]}
  press: {shape: {plane: [0, 0, -1]}, position: [0, 0, 0.3 - 0.2*t], motion: prescribed}
"""
    assert len(pumice.run(deck, ranks=2).summary["warnings"]) == 1
    assert not pumice.run(deck, "time.end=0.45").summary["warnings"]


def test_a_key_without_effect_is_warned_of_once(pumice):
    result = pumice.run(SLOPE, "bodies.ground.velocity=[1, 0, 0]", ranks=2)
    assert ["bodies.ground.velocity" in warning for warning in result.summary["warnings"]] == [True]


def test_the_resolved_deck_repeats_the_run_without_warnings(pumice):
    first = pumice.run(SLOPE)
    second = pumice.run(first.folder / "deck.yaml")
    assert np.array_equal(first["ball_u"], second["ball_u"])
    assert not second.summary["warnings"]


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("bodies.ball.position=[t, 0, 0]", "motion: prescribed"),
        ("bodies.ball.shape={hull: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]}", "no volume"),
        ("bodies.ball={shape: {sphere: 5 - i}, repeat: [6, 1, 1], position: [20*i, 0, 9]}", "shape.sphere"),
    ],
)
def test_a_bad_body_is_refused_once(pumice, override, words):
    result = pumice.run(SLOPE, override, ranks=3, status=2)
    assert result.text.count(words) == 1
    assert not result.folder.exists()


ROOM = """
time: {end: 2, dt: 0.05}
domain: {upper: [1, 1, 1], cells: [4, 4, 4]}
checkpoint: {}
bodies:
  box: {shape: {box: [0.2, 0.2, 0.2]}, position: [0.5, 0.5, 0.1]}
probes:
  height: {body: box, value: z}
"""


def test_a_sleeper_falls_when_a_restart_opens_the_floor_which_cannot_then_be_closed(pumice):
    folder = pumice.run(ROOM).folder
    opened = pumice.run(ROOM, "domain.boundary.zlo=open", "time.end=3", "--restart", out=folder, ranks=2)
    assert opened["height"][-1] == pytest.approx(0.1 - 9.81 / 2, abs=1e-3)
    refused = pumice.run(ROOM, "time.end=4", "--restart", out=folder, status=2)
    assert "bodies.box: a body has left the domain through zlo" in refused.text


def test_a_restart_warns_of_a_squeezed_body_at_the_true_time(pumice):
    deck = """
time: {end: 0.2, dt: 0.1}
checkpoint: {}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  box: {shape: {box: [1, 1, 1]}, position: [0, 0, 0.5]}
  press: {shape: {box: [3, 3, 1]}, position: [0, 0, 1.5 - 2*t], motion: prescribed}
probes:
  height: {body: box, value: z}
"""
    resumed = pumice.run(deck, "time.end=0.3", "--restart", out=pumice.run(deck).folder)
    assert "at t = 0.3 s bodies overlap" in resumed.text
    assert "check their positions" not in resumed.text


GLUED_WALL = """
time: {end: 0.1, dt: 0.01}
output: {every: 0.05, precision: double}
checkpoint: {}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  wall:
    shape: {box: [0.25, 2, 1]}
    position: [0, 0, 0.5]
    fracture: {pieces: 30}
    glue: {strength: 2e5, to: [ground]}
  ball: {shape: {sphere: 0.15}, position: [-0.4, 0, 0.7], velocity: [5, 0, 0], density: 7800}
probes:
  volume_of_pieces: {body: wall, value: volume, reduce: sum}
"""


def test_a_glued_wall_breaks_the_same_across_a_restart_on_other_ranks(pumice):
    straight = pumice.run(GLUED_WALL)
    first = pumice.run(GLUED_WALL, "time.end=0.05", ranks=3)
    resumed = pumice.run(GLUED_WALL, "--restart", out=first.folder, ranks=2)
    assert resumed.poses().tobytes() == straight.poses().tobytes()
    assert np.array_equal(resumed["bonds"], straight["bonds"])
    assert straight["bonds"][2] == straight["bonds"][0] > straight["bonds"][-1] + 10
    assert straight["bodies"][0] == 31
    assert straight["volume_of_pieces"] == pytest.approx(0.5, rel=1e-12)
    with h5py.File(straight.folder / "frames/bonds_00002.hdf") as frame:
        loads = frame["VTKHDF/CellData/load"][:]
    assert len(loads) == straight["bonds"][-1]
    with h5py.File(straight.folder / "frames/bodies_00000.hdf") as frame:
        corners = frame["VTKHDF/Points"][:][frame["VTKHDF/Connectivity"][:].reshape(-1, 3)]
        outside = (frame["VTKHDF/CellData/inner"][:] == 0) & (frame["VTKHDF/CellData/group"][:] == 1)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
    assert areas[outside].sum() == pytest.approx(2 * (0.5 + 0.25 + 2), rel=1e-9)


def test_a_stack_of_glued_blocks_comes_to_rest(pumice):
    block = "shape: {box: [1, 1, 1]}, fracture: {pieces: 12}, glue: {strength: 1e12}"
    blocks = "".join(f"  block{k}: {{{block}, position: [0, 0, {k + 0.5}]}}\n" for k in range(7))
    result = pumice.run(f"""
time: {{end: 6, dt: 0.25}}
bodies:
  ground: {{shape: {{plane: [0, 0, 1]}}}}
{blocks}
probes:
  moved: {{body: block6, value: moved, reduce: max}}
  speed: {{body: block6, value: speed, reduce: max}}
""")
    assert result["moved"].max() < 0.02
    assert result["speed"][-4:].max() < 0.003


def test_idle_glue_and_a_velocity_that_glue_takes_away_are_warned_of(pumice):
    words = ["time.end=0.01", "bodies.wall.velocity=[1, 0, 0]", "bodies.wall.glue.to=[ground, ball]"]
    warnings = pumice.run(GLUED_WALL, *words, ranks=2).summary["warnings"]
    assert len(warnings) == 2
    assert "makes no bond with `ball`" in warnings[0]
    assert "bodies.wall: its velocity" in warnings[1]


def test_concave_bodies_that_start_inside_each_other_part_gently(pumice):
    deck = """
time: {end: 3, dt: 0.05}
gravity: [0, 0, 0]
checkpoint: {}
bodies:
  rock:
    shape: {box: [1, 1, 1]}
    repeat: [2, 1, 1]
    position: [0.1*i, 0.1*i, 0.1*i]
    fracture: {pieces: 2, warp: 0.15}
probes:
  fastest: {body: rock, value: speed, reduce: max}
"""
    result = pumice.run(deck)
    assert result["penetration"][0] > 0.1
    assert result["penetration"][-1] < 1e-3
    assert result["fastest"].max() ** 2 / (2 * 9.81) < 0.1  # none could jump a tenth of its size
    halfway = pumice.run(deck, "time.end=0.1", ranks=2)
    resumed = pumice.run(deck, "--restart", out=halfway.folder)
    assert np.array_equal(resumed["fastest"], result["fastest"])
