"""Thin walls and fast bodies in the gas. A wall's two sides are told apart by position, so nothing may cross it."""

import math

import numpy as np
import pytest
from restarts import assert_same_run
from test_gas import FRAMES, METHODS
from test_hard_scenes import both_methods

CHANNEL = """
constants: {dt: 0.02}
time: {end: 0.5, dt: dt}
domain: {upper: [2, 0.5], cells: [48, 12], boundary: {x: open, y: periodic}}
pressure: {tolerance: 1e-11}
gas: {initial: {velocity: [2, x < 0.51], smoke: x < 0.51}}
bodies:
  wall: {shape: {box: [0.004, 3]}, position: [0.51 + 2*t, 0.25], motion: prescribed}
"""
DRUM = """
constants: {dt: 0.02, thickness: 0.004}
time: {end: 0.5, dt: dt}
domain: {lower: [-1, -1], upper: [1, 1], cells: [24, 24]}
pressure: {tolerance: 1e-11}
gas: {}
sources:
  vent: {shape: {sphere: 0.2}, position: [0.5*cos(2*pi*t), 0.5*sin(2*pi*t)], set: {smoke: 1}}
bodies:
  wall: {shape: {box: [thickness, 3]}, rotation: 360*t, motion: prescribed}
probes:
  leak: {value: abs(smoke), reduce: max, where: x*cos(2*pi*t) + y*sin(2*pi*t) < -1e-6}
"""
# The wall leans from its axis.
DRUM_3D = [
    "domain={lower: [-1, -1, -0.4], upper: [1, 1, 0.4], cells: [13, 15, 5]}",
    "sources.vent.position=[0.6*cos(2*pi*t), 0.6*sin(2*pi*t), 0]",
    "bodies.wall={shape: {box: [thickness, 4, 4]}, rotation: [0, 15, 360*t], motion: prescribed}",
    "probes.leak.where=x*cos(2*pi*t) + y*sin(2*pi*t) - z*tan(pi/12) < -1e-5",
]


@pytest.mark.parametrize(
    ("method", "dt"),
    [("maccormack", 0.00625), ("reflection", 0.25), ("weno5", 0.25), ("flip", 0.00625), ("apic", 0.25)],
)
def test_a_sliding_wall_keeps_smoke_and_shear_on_their_side(pumice, method, dt):
    """Behind the wall the gas is smoky and slides along it; ahead it is clean and does not. That is an exact flow.

    The wall moves 0.3 or 12 cells a step."""
    inlet = "domain.boundary.xlo={type: inflow, velocity: [2, 1], smoke: 1}"
    result = pumice.run(CHANNEL, *METHODS[method], f"constants.dt={dt}", inlet, FRAMES)
    behind = np.broadcast_to((np.arange(48) + 0.5) / 24 < 1.51, (1, 12, 48))
    np.testing.assert_allclose(result.field("smoke"), behind, atol=1e-6)
    np.testing.assert_allclose(result.field("velocity")[..., 1], behind, atol=1e-6)
    np.testing.assert_allclose(result.field("velocity")[..., 0], 2, atol=1e-6)
    assert result.summary["warnings"] == []


@pytest.mark.parametrize(
    "words",
    [
        ["constants.dt=0.25", "gas.kinematic_viscosity=1e-3", "gas.diffusivity.smoke=1e-3"],
        ["constants.thickness=0.125"],
        DRUM_3D,
    ],
    ids=["quarter_turns", "just_thick", "3d"],
)
@both_methods
def test_a_turning_wall_keeps_two_rooms_apart(pumice, method, words):
    result = pumice.run(DRUM, *words, *METHODS[method])
    assert result["smoke_mass"][-1] > 0.02
    assert result["leak"].max() < 1e-9


def test_the_rank_count_changes_nothing_at_a_fast_wall(pumice):
    one, three = (
        pumice.run(DRUM, "constants.dt=0.125", "time.end=0.25", "gas.method=flip", FRAMES, ranks=n) for n in (1, 3)
    )
    for name in ("smoke", "velocity"):
        np.testing.assert_allclose(three.field(name), one.field(name), atol=1e-7)


@pytest.mark.parametrize(("method", "motion"), [("maccormack", "0"), ("flip", "0.4*t")])
def test_a_thin_wall_seals_against_the_floor_that_it_stands_on(pumice, method, motion):
    """The floor covers the centres of the cells that it cuts. The wall's two panels meet on a row of centres."""
    floor = "bodies.floor={shape: {plane: [0, 1]}, position: [0, -0.78]}"
    wall = f"{{shape: {{box: [0.004, 2*(0.4025 + j)]}}, repeat: [1, 2], position: [0.01 + {motion}, -0.3775 + 1.805*j]"
    words = [
        "domain={lower: [-1, -1], upper: [1, 1], cells: [24, 40], boundary: {x: open}}",
        "gas.diffusivity.smoke=0.05",
    ]
    words += ["sources.vent.position=[-0.3, -0.6]", f"probes.leak.where=x > 0.01 + {motion}", floor]
    result = pumice.run(DRUM, *words, f"bodies.wall={wall}, motion: prescribed}}", *METHODS[method])
    assert result["smoke_mass"][-1] > 0.1
    assert result["leak"].max() < 1e-9


@both_methods
def test_a_thin_box_carries_its_smoke_further_than_its_length_in_a_step(pumice, method):
    sides = "shape: {box: [0.004 + 0.26*j, 0.264 - 0.26*j]}, repeat: [2, 2], motion: prescribed"
    box = f"bodies.wall={{{sides}, position: [0.25 + 2*t + 0.26*(i - 0.5)*(1 - j), 0.25 + 0.26*(i - 0.5)*j]}}"
    smoke = "gas.initial={velocity: [2, 0], smoke: 'max(abs(x - 0.25), abs(y - 0.25)) < 0.13'}"
    result = pumice.run(CHANNEL, box, smoke, "constants.dt=0.25", *METHODS[method], FRAMES)
    np.testing.assert_allclose(result.field("smoke"), np.roll(result.field("smoke", 0), 24, axis=2), atol=1e-9)
    assert result.field("smoke").sum() == pytest.approx(36)


@both_methods
def test_a_fast_body_enters_and_leaves(pumice, method):
    """At ten cells a step it must stir the gas about as it does at one."""
    words = [
        "domain={upper: [2, 1], cells: [48, 24], boundary: {all: open}}",
        "gas.initial={smoke: 1}",
        *METHODS[method],
    ]
    words += ["bodies.wall={shape: {sphere: 0.15}, position: [5*t - 0.6, 0.5], motion: prescribed}", "pressure=null"]
    words += ["probes={area: {value: 1, reduce: integral}, most: {value: smoke, reduce: max}}"]
    fast = pumice.run(CHANNEL, *words, "time={end: 0.75, dt: 1/12}")
    slow = pumice.run(CHANNEL, *words, "time={end: 1/3, dt: 1/120}")
    assert fast["area"][[0, -1]] == pytest.approx(2)
    assert fast["area"][4] == pytest.approx(2 - math.pi * 0.15**2, abs=0.003)
    assert fast["most"].max() < 1 + 1e-9
    assert 5 / 2 < fast["max_speed"].max() < 2 * 5  # potential flow has the body's speed all over its surface
    assert fast["kinetic_energy"][4] == pytest.approx(slow["kinetic_energy"][-1], rel=0.2)
    assert fast.summary["warnings"] == []


def test_a_body_too_fast_to_follow_is_named(pumice):
    result = pumice.run(CHANNEL, "bodies.wall.position=[1e5*t - 1, 0]", status=1)
    assert "the body wall" in result.text


@both_methods
def test_what_fills_one_room_up_to_the_wall_stays_out_of_the_other(pumice, method):
    words = ["gas.initial={smoke: x < 0.51}", "bodies.wall.position=[0.51, 0.25]", "time.end=0.04", *METHODS[method]]
    room = "sources.room={shape: {box: [0.51, 0.4]}, position: [0.255, 0.25], add: {temperature: 1}}"
    result = pumice.run(CHANNEL, *words, room, FRAMES)
    for name in ("smoke", "temperature"):
        assert result.field(name)[0, 6, 11] > 0.03
        assert not result.field(name)[..., 12:].any()


@pytest.mark.parametrize("method", ["weno5", "flip"])
def test_a_restart_among_fast_walls_continues_bit_for_bit(pumice, method):
    """The ball has left the domain in the last step before it."""
    ball = "bodies.ball={shape: {sphere: 0.2}, position: [12*t - 1.4, 0.6], motion: prescribed}"
    words = [ball, "domain.boundary.all=open", "constants.dt=0.125", "gas.kinematic_viscosity=1e-3", *METHODS[method]]
    words += ["output={every: 0.25, precision: double}", "checkpoint={every: 1}"]
    straight, first = (pumice.run(DRUM, *words, f"time.end={end}") for end in (0.5, 0.25))
    assert_same_run(pumice.run(DRUM, *words, "--restart", out=first.folder), straight)


STREAM = """
time: {end: 0.6, dt: 0.02}
domain: {upper: [2, 1], cells: [32, 16], boundary: {xlo: {type: inflow, velocity: [1, 0], smoke: 1}, xhi: open}}
pressure: {tolerance: 1e-11}
gas: {initial: {smoke: 1, velocity: [1, 0]}}
probes: {least: {value: smoke, reduce: min}}
"""


@both_methods
@pytest.mark.parametrize(("face", "thickness"), [("open", 0.01), ("inflow", 0.01), ("inflow", 0.3)])
def test_a_piston_that_enters_with_the_stream_changes_nothing(pumice, method, face, thickness):
    piston = f"bodies.piston={{shape: {{box: [{thickness}, 3]}}, position: [t - 0.2, 0.5], motion: prescribed}}"
    result = pumice.run(STREAM, *METHODS[method], f"domain.boundary.xlo.type={face}", piston)
    assert result["least"] == pytest.approx(1) and result["max_speed"] == pytest.approx(1, rel=1e-6)


def test_a_body_that_jumps_has_no_speed(pumice):
    jump = 'bodies.ball={shape: {sphere: 0.2}, position: ["t < 0.2 ? 1 : 1.1", 0.5], motion: prescribed}'
    result = pumice.run(STREAM, jump, "time={end: 0.3, dt: 0.02}", "probes={u: {body: ball, value: u}}")
    assert not result["u"].any()
    assert result["max_speed"].max() < 3 * 2 * 0.1 / 0.02  # a step's share of the jump, sped up round the ball


def test_a_cylinder_through_one_deep_cell_is_the_disc_of_a_2d_run(pumice):
    deck = "time: {steps: 10, dt: 0.01}\npressure: {tolerance: 1e-11}\ngas: {}\nbodies: {c: {motion: prescribed}}\n"
    flat = ("domain={upper: [2, 1], cells: [48, 24]}", "bodies.c.shape={sphere: 0.2}")
    deep = ("domain={upper: [2, 1, 1], cells: [48, 24, 1]}", "bodies.c.shape={cylinder: [0.2, 3]}")
    disc = pumice.run(deck, *flat, "bodies.c.position=[0.6 + 2*t, 0.5]")
    cylinder = pumice.run(deck, *deep, "bodies.c.position=[0.6 + 2*t, 0.5, 0.5]")
    assert cylinder["kinetic_energy"] == pytest.approx(disc["kinetic_energy"], rel=1e-5)
    assert cylinder.summary["warnings"] == []


# A ball leaves the domain and a plate enters it, through a litter of thick and thin bodies that stand still.
LITTER = """
time: {end: 0.4, dt: 0.05}
domain: {upper: [3, 1, 1], cells: [36, 12, 13], boundary: {x: open}}
gas: {initial: {smoke: x, velocity: [1, 0, 0]}}
bodies:
  ball: {shape: {sphere: 0.15}, position: [0.9 - 4*t, 0.4, 0.5], motion: prescribed}
  stone:
    shape: {box: [0.2, 0.3, 0.2]}
    repeat: [6, 1, 1]
    position: [0.5*i + 0.2, 0.5 + 0.4*sin(7*i), 0.5 + 0.3*cos(5*i)]
    rotation: [31*i, 17*i, 0]
    motion: static
  sheet: {shape: {box: [3, 0.3, 0.01]}, position: [1.5, 0.45, 0.52], rotation: [20, 3, 0], motion: static}
  plate: {shape: {box: [0.01, 0.4, 0.4]}, position: [3.6 - 4*t, 0.5, 0.4], rotation: [0, 0, 90*t], motion: prescribed}
output: {every: 0.1, precision: double}
checkpoint: {every: 0.1}
"""


@pytest.mark.parametrize("ranks", [1, 3])
def test_redrawing_only_what_moved_equals_a_fresh_drawing(pumice, ranks):
    """A restart draws every body afresh."""
    straight = pumice.run(LITTER, ranks=ranks)
    first = pumice.run(LITTER, "time.end=0.3", ranks=ranks)
    assert_same_run(pumice.run(LITTER, "--restart", out=first.folder, ranks=ranks), straight)
