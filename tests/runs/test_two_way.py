"""The gas moves the bodies."""

import math

import numpy as np
import pytest
from restarts import assert_same_run

G = 9.81
RISER = """
constants: {ratio: 0.1, n: 28}
time: {steps: 3, dt: 0.002}
domain: {upper: [1, 1, 1], cells: [n, n, n]}
gas: {density: 1000}
coupling: two_way
bodies:
  ball: {shape: {sphere: 0.16}, position: [0.5, 0.5, 0.5], density: 1000*ratio}
probes:
  rise: {body: ball, value: w}
  drift: {body: ball, value: u}
  spin: {body: ball, value: wz}
  height: {body: ball, value: z}
"""
# A sphere's added mass over the mass that it displaces, where it fills the share c of its box: (1 + 2c) / (2 - 2c).
# Zuber, Chem. Eng. Sci. 19 (1964) 897.
FILLED = 4 / 3 * math.pi * 0.16**3
ADDED = (1 + 2 * FILLED) / (2 - 2 * FILLED)


@pytest.mark.parametrize(
    ("ratio", "words", "ranks"),
    [
        (0.1, (), 3),
        (0.01, ("gas.advection=central", "time.dt=0.0005"), 1),
        (3, ("gas.method=flip", "gas.flip.per_cell=1"), 2),
        (0.1, ("gas.reflection=true", "-pressure_pc_type", "jacobi"), 1),
    ],
)
def test_a_sphere_starts_with_its_added_mass(pumice, ratio, words, ranks):
    """The error is of second order in the cell size, so two grids give the limit."""
    coarse = pumice.run(RISER, f"constants.ratio={ratio}", "constants.n=24", *words)
    fine = pumice.run(RISER, f"constants.ratio={ratio}", "constants.n=48", *words, ranks=ranks)
    limit = (4 * fine["rise"] - coarse["rise"]) / 3
    assert limit == pytest.approx(G * (1 - ratio) / (ratio + ADDED) * fine["time"], rel=0.01)
    assert not fine.summary["warnings"]


def test_a_stream_that_speeds_up_carries_a_body_of_its_own_density(pumice):
    inflow = "domain.boundary={xlo: {type: inflow, velocity: [5*t, 0, 0]}, xhi: open}"
    result = pumice.run(RISER, "constants.ratio=1", inflow)
    assert result["drift"] == pytest.approx(5 * result["time"], rel=0.015)


def test_glued_halves_move_as_the_whole(pumice):
    """The stream meets a leaning slab, and turns it."""
    slab = "bodies.ball={position: [0.5, 0.5, 0.5], rotation: [0, 0, 30], density: 200, shape: {box: [0.5, 0.2, 0.3]}}"
    halves = ("bodies.ball.fracture={pieces: 2}", "bodies.ball.glue={strength: 1e9}")
    words = (slab, "gas.initial.velocity=[1, 0, 0]", "domain.boundary.x=periodic", "constants.n=20")
    whole, glued = pumice.run(RISER, *words), pumice.run(RISER, *words, *halves, ranks=3)
    assert glued["bonds"][-1] == 1
    for name in ("rise", "spin"):
        assert glued[name][-1] == pytest.approx(whole[name][-1], rel=0.1)


def test_a_light_ball_stops_at_the_ceiling(pumice):
    words = ("bodies.ball.position=[0.5, 0.5, 0.76]", "time={steps: 60, dt: 0.005}", "constants.n=16")
    result = pumice.run(RISER, *words)
    after = result["height"][np.argmax(result["height"] > 0.839) :]
    assert len(after) > 25
    assert after == pytest.approx(0.84, abs=0.002)


def test_a_light_slab_that_has_risen_to_the_ceiling_is_at_rest(pumice):
    """Its added mass is some thirty times its own, and the ceiling has to stop both."""
    slab = "bodies.ball={shape: {box: [0.6, 0.6, 0.15]}, position: [0.5, 0.5, 0.8], density: 100}"
    result = pumice.run(RISER, slab, "time={end: 0.5}", "constants.n=16", ranks=2)
    arrival = np.argmax(result["height"] > 0.924)
    assert 0 < arrival < len(result["time"]) - 8
    assert np.abs(result["rise"][arrival + 3 :]).max() < 0.05 * result["rise"].max()
    assert result["kinetic_energy"][arrival + 3 :].max() < 900 * 0.6 * 0.6 * 0.15 * G * 0.125  # what the rise set free


def test_an_adaptive_step_keeps_a_bubble_on_its_path(pumice):
    """Without its added mass it would start at a thousand times g."""
    result = pumice.run(RISER, "constants={ratio: 0.001, n: 20}", "time={end: 0.05}")
    path = G * 0.999 / (0.001 + ADDED) * result["time"] ** 2 / 2
    assert result["height"] - 0.5 == pytest.approx(path, abs=0.1 / 20)
    assert not result.summary["warnings"]


def test_a_light_buoy_swings_on_its_tether(pumice):
    """An ideal fluid adds to its inertia, and takes no energy."""
    tether = "joints.tether={type: ball, bodies: [ball], at: [0.49, 0.5, 0]}"
    result = pumice.run(
        RISER, tether, "constants={ratio: 0.05, n: 20}", "time={end: 0.8, dt: 0.008}", "probes.x={body: ball, value: x}"
    )
    inertia = 0.05 * (1 + 0.4 * (0.16 / 0.5) ** 2) + ADDED
    turn = np.argmin(result["x"])
    assert result["time"][turn] == pytest.approx(math.pi * math.sqrt(0.5 * inertia / (0.95 * G)), rel=0.04)
    assert 0.49 - result["x"][turn] == pytest.approx(0.01, rel=0.1)


def test_a_light_ball_rests_at_the_end_of_its_rope(pumice):
    rope = "joints.rope={type: spring, bodies: [ball], to: [0.5, 0.5, 0], limits: [0, 0.53]}"
    words = ("constants={ratio: 0.02, n: 16}", "time={steps: 24, dt: 0.005}", "probes.pull={joint: rope, value: force}")
    result = pumice.run(RISER, rope, *words)
    assert np.abs(result["rise"][-8:]).max() < 0.02 * result["rise"].max()
    assert result["pull"][-1] == pytest.approx(980 * FILLED * G, rel=0.1)


def test_friction_holds_a_block_in_a_wind_and_weak_glue_does_not(pumice):
    deck = """
    time: {steps: 40, dt: 0.01}
    domain: {upper: [2, 1, 1], cells: [24, 12, 12], boundary: {xlo: {type: inflow, velocity: [4, 0, 0]}, xhi: open}}
    gas: {}
    coupling: two_way
    bodies:
      block: {shape: {box: [0.3, 0.3, 0.3]}, position: [0.6, 0.5, 0.15], density: 30}
    probes:
      moved: {body: block, value: moved}
      drag: {body: block, value: fx}
    """
    held = pumice.run(deck)
    assert 0.1 < held["drag"][-1] < 0.6 * G * 30 * 0.3**3
    assert held["moved"][-1] - held["moved"][20] < 1e-5
    post = "bodies.post={shape: {box: [0.1, 0.1, 0.3]}, position: [0.6, 0.5, 0.15], motion: static}"
    words = (post, "bodies.block.position=[0.6, 0.5, 0.45]", "gravity=[0, 0, 0]", "time.steps=10")
    for strength, bonds in ((1e5, 1), (100, 0)):  # a newton on the block bends the joint with 900 Pa
        assert pumice.run(deck, *words, f"bodies.block.glue={{strength: {strength}, to: [post]}}")["bonds"][-1] == bonds


@pytest.mark.parametrize(("advection", "ratio"), [("maccormack", 0.1), ("central", 2)])
def test_a_thrown_sphere_shares_its_momentum_with_a_thick_fluid(pumice, advection, ratio):
    """Its spin dies away, and all ends at one speed. The gas's first projection has given it some momentum too."""
    deck = f"""
    gravity: [0, 0, 0]
    time: {{steps: 50, dt: 0.01}}
    domain: {{upper: [1, 1, 1], cells: [16, 16, 16], boundary: {{all: periodic}}}}
    gas: {{advection: {advection}, density: 1, kinematic_viscosity: 1}}
    coupling: two_way
    bodies:
      ball:
        shape: {{sphere: 0.25}}
        position: [0.5, 0.5, 0.5]
        density: {ratio}
        velocity: [0.1, 0, 0]
        spin: [0, 0, 1]
    probes:
      ball: {{body: ball, value: u}}
      spin: {{body: ball, value: wz}}
      flow: {{value: u, reduce: mean}}
    """
    result = pumice.run(deck, ranks=2)
    volume = 4 / 3 * math.pi * 0.25**3
    common = (ratio * volume * 0.1 + (1 - volume) * result["flow"][0]) / (ratio * volume + 1 - volume)
    assert result["ball"][-1] == pytest.approx(common, abs=0.001)
    assert result["flow"][-1] == pytest.approx(common, abs=0.001)
    assert abs(result["spin"][-1]) < 0.01


# Light plates close on each other and on a glued block, fast enough for a step to have several parts.
CRUSH = """
time: {end: 0.16, dt: 0.02}
domain: {upper: [2, 1, 1], cells: [20, 10, 10], boundary: {zhi: open}}
pressure: {tolerance: 1e-10}
gas: {density: 100, initial: {smoke: x}}
coupling: two_way
bodies:
  plate:
    shape: {box: [0.2, 0.6, 0.6]}
    repeat: [2, 1, 1]
    position: [0.4 + 1.2*i, 0.5, 0.6]
    velocity: [9 - 18*i, 0, 0]
    density: 500
  block:
    shape: {box: [0.3, 0.3, 0.2]}
    position: [1, 0.5, 0.1]
    density: 150
    fracture: {pieces: 4}
    glue: {strength: 1e6}
output: {every: 0.08, precision: double}
checkpoint: {every: 0.08}
"""


@pytest.mark.parametrize("words", [(), ("gas.advection=weno5", "gas.kinematic_viscosity=0.01")], ids=["split", "whole"])
def test_closing_bodies_gain_no_energy_and_restart(pumice, words):
    straight = pumice.run(CRUSH, *words, ranks=2)
    energy = straight["rigid_energy"] + straight["kinetic_energy"]
    assert energy.max() <= 1.01 * energy[0]
    first = pumice.run(CRUSH, *words, "time.end=0.08", ranks=2)
    assert_same_run(pumice.run(CRUSH, *words, "--restart", out=first.folder, ranks=2), straight)


def test_ranks_agree_to_the_tolerance(pumice):
    """Up to the plates' meeting. Contacts are solved in single precision, and collisions magnify its rounding."""
    one, three = (pumice.run(CRUSH, "time.end=0.06", ranks=ranks) for ranks in (1, 3))
    assert three.poses() == pytest.approx(one.poses(), rel=2**-22, abs=1e-7)


def test_what_cannot_be_coupled_is_named(pumice):
    assert "two_way needs both a gas and bodies" in pumice.run(RISER, "gas=null", status=2).text
    assert "coupling: has no effect" in pumice.run(RISER, "bodies.ball.motion=static", "time.steps=1").text
    assert "take shorter steps" in pumice.run(RISER, "time={steps: 1, dt: 0.03}").text
    assert "take shorter steps" in pumice.run(RISER, "time={steps: 1, dt: 0.03}", "constants.ratio=0.001").text
