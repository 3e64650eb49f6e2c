"""Awkward grids, scales, steps and gaps, with both gas methods. test_moving_walls.py has thin walls and fast bodies."""

import itertools
import re

import numpy as np
import pytest
from test_gas import FRAMES, METHODS, each_family

both_methods = pytest.mark.parametrize("method", ["maccormack", "flip"])

# Lengths are in units of L from the corner o, times in units of T, and the dye in units of Q. The cells are not cubes.
SIMILAR = """
constants: {L: 1, T: 1, Q: 1, o: 0}
gravity: [0, 0, -4*L/T^2]
time: {end: 0.4*T, dt: 0.05*T}
domain:
  lower: [o, o, o]
  upper: [o + L, o + L, o + L]
  cells: [9, 7, 14]
  boundary: {zhi: open, xlo: {type: inflow, velocity: [0.3*L/T, 0, 0]}}
pressure: {tolerance: 1e-10}
gas:
  buoyancy: {smoke_weight: -1}
  vorticity_confinement: 0.3/T
  kinematic_viscosity: 1e-3*L^2/T
  diffusivity: {smoke: 1e-3*L^2/T}
  force: [0, -v/T + (z - o)/T^2, 0]
  scalars: {dye: {initial: Q*(x - o)/L, reaction: -20*dye*smoke/T}}
sources:
  vent: {shape: {sphere: 0.2*L}, position: [o + 0.5*L, o + 0.5*L, o + 0.2*L], set: {smoke: 1}}
bodies:
  fan:
    shape: {box: [0.6*L, 0.6*L, 0.01*L]}
    position: [o + 0.4*L + 0.3*L*t/T, o + 0.51*L, o + 0.61*L]
    rotation: [0, 50*t/T, 0]
    motion: prescribed
output: {every: 0.4*T, precision: double}
"""


@both_methods
def test_a_scene_is_the_same_at_any_size_speed_and_place(pumice, method):
    """The fan's velocity is a difference of its positions over 1e-5 s, and 1000 km away those round to 1e-10 m."""
    unit = pumice.run(SIMILAR, *METHODS[method])
    for length, time, dye, corner in [(1e-3, 1e-5, 1e-20, 0), (1e3, 1e4, 1e12, 0), (1, 1, 1, 1e6)]:
        other = pumice.run(SIMILAR, *METHODS[method], f"constants={{L: {length}, T: {time}, Q: {dye}, o: {corner}}}")
        units = {"smoke": 1, "dye": dye, "velocity": length / time, "pressure": (length / time) ** 2}
        for name, frame in itertools.product(units, (0, -1)):
            expected = unit.field(name, frame)
            allowed = (3e-4 if corner else 1e-6) * np.abs(expected).max()
            np.testing.assert_allclose(other.field(name, frame) / units[name], expected, 0, allowed, err_msg=name)


PLUME = """
gravity: [0, 0, -4]
time: {steps: 6, dt: 0.05}
domain: {upper: [1, 1, 1], cells: [9, 9, 9]}
pressure: {tolerance: 1e-11}
gas: {buoyancy: {smoke_weight: -1}}
sources:
  vent: {shape: {sphere: 0.25}, position: [0.4, 0.5, 0.3], set: {smoke: 1}}
"""


@pytest.mark.parametrize(
    ("method", "cells"), [("maccormack", "[1, 13, 11]"), ("flip", "[2, 3, 65]"), ("flip", "[3, 3, 3]")]
)
def test_flat_long_and_tiny_grids(pumice, method, cells):
    """The last leaves two ranks without cells. The plug leaves the top rank of the long one without particles."""
    plug = "bodies.plug={shape: {plane: [0, 0, -1]}, position: [0, 0, 0.66]}"
    one, three = (pumice.run(PLUME, *METHODS[method], plug, f"domain.cells={cells}", ranks=n) for n in (1, 3))
    assert one["kinetic_energy"][-1] > 1e-5
    assert one["divergence"].max() < 1e-9
    np.testing.assert_allclose(three["kinetic_energy"], one["kinetic_energy"], rtol=1e-7)


VORTICES = """
time: {end: 1, dt: 0.05}
domain: {upper: [2*pi, 2*pi], cells: [24, 96], boundary: {all: periodic}}
gas:
  kinematic_viscosity: 0.1
  initial: {velocity: [sin(x)*cos(y), -cos(x)*sin(y)], smoke: sin(x)*sin(y)}
  exact: {velocity: [sin(x)*cos(y)*exp(-0.2*t), -cos(x)*sin(y)*exp(-0.2*t)], smoke: sin(x)*sin(y)}
"""


@both_methods
def test_cells_that_are_not_cubes(pumice, method):
    """Taylor-Green vortices, on cells four times as wide as high, converge at first order or better."""
    coarse, fine = (
        pumice.run(VORTICES, *METHODS[method], f"domain.cells=[{n}, {4 * n}]", f"time.dt={1 / n}") for n in (12, 24)
    )
    order = np.log2(coarse["error_velocity"][-1] / fine["error_velocity"][-1])
    assert order > 0.9


@each_family
def test_steps_with_a_cfl_number_of_ten_gain_no_energy(pumice, method):
    words = ["domain.cells=[24, 24]", "domain.boundary=null", "gas.kinematic_viscosity=0", "time={steps: 12, cfl: 10}"]
    words += ["bodies.post={shape: {sphere: 0.7}, position: [2, 2.5], motion: static}", *METHODS[method]]
    result = pumice.run(VORTICES, *words, "probes.most={value: abs(smoke), reduce: max}")
    assert (result["dt"][1:] * result["max_speed"][:-1]).min() > 5 * 2 * np.pi / 24
    assert result["kinetic_energy"].max() <= result["kinetic_energy"][0]
    assert result["most"].max() <= 1 + 1e-9


def test_one_long_step_from_rest_is_split_as_the_gas_speeds_up(pumice):
    words = ["domain={upper: [1, 1], cells: [24, 24]}", "gravity=[0, -4]", "sources=null", "gas.advection=weno5"]
    words += ["gas.initial.smoke=(x - 0.4)^2 + (y - 0.2)^2 < 0.03", "gas.kinematic_viscosity=1e-3"]
    long, short = (pumice.run(PLUME, *words, f"time={{end: 1, dt: {dt}}}") for dt in (1, 0.02))
    assert long["kinetic_energy"][-1] == pytest.approx(short["kinetic_energy"][-1], rel=0.02)


@both_methods
def test_a_puff_dies_away_with_every_face_open(pumice, method):
    """Nothing drives the gas once the smoke has left, so no draught may grow."""
    words = ["domain={upper: [1, 1], cells: [16, 16], boundary: {all: open}}", "gravity=[0, -4]", "pressure=null"]
    words += ["sources.vent={shape: {sphere: 0.2}, position: [0.4, 0.3], set: {smoke: 1}, during: [0, 2]}"]
    result = pumice.run(PLUME, *words, *METHODS[method], "time={end: 200, cfl: 2}")
    assert result["max_speed"].max() < 2 * np.sqrt(2 * 4 * 1)  # twice that of a free rise through the whole box
    assert result["max_speed"][-1] < 0.05 * result["max_speed"].max()


SLAM = """
time: {end: 0.4, dt: 0.004}
domain: {upper: [1, 1], cells: [32, 32], boundary: {all: open, ylo: slip}}
gas: {initial: {smoke: y < 0.5}}
bodies:
  lid: {shape: {box: [0.5, 0.2]}, position: [0.5, 0.1 + abs(t - 0.25)], motion: prescribed}
probes: {most: {value: smoke, reduce: max}, least: {value: smoke, reduce: min}}
"""
CLAP = "bodies.lid={shape: {box: [0.5, 0.2]}, repeat: [1, 2], rotation: 3, motion: prescribed"
CLAP += ", position: [0.5, 0.51 + (2*j - 1)*(0.1 + abs(t - 0.25)/2)]}"
THIN = ["bodies.lid.shape.box=[0.5, 0.003]", "bodies.lid.position=[0.5, 0.0015 + abs(t - 0.25)]"]


@pytest.mark.parametrize(
    ("method", "words"), [("maccormack", []), ("maccormack", THIN), ("weno5", [CLAP]), ("flip", [CLAP])]
)
def test_a_gap_closes_and_opens_without_a_jet(pumice, method, words):
    """Gas leaves a gap of width g at 0.25/g times the closing speed: 8 times, when the gap is one cell wide."""
    result = pumice.run(SLAM, *words, *METHODS[method])
    assert 8 / 3 < result["max_speed"].max() < 8 * 1.1
    assert -1e-9 < result["least"].min() < result["most"].max() < 1 + 1e-9
    assert result.summary["warnings"] == []


@both_methods
def test_a_pocket_is_sealed_crushed_and_opened_again(pumice, method):
    legs = "bodies.legs={shape: {box: [0.1, 0.15]}, repeat: [2, 1], position: [0.2 + 0.6*i, 0.075], motion: static}"
    result = pumice.run(SLAM, legs, *METHODS[method])
    assert result["max_speed"].max() < 8 * 1.1
    assert result["divergence"].max() < 1e-4
    assert -1e-9 < result["least"].min() < result["most"].max() < 1 + 1e-9
    assert "sealed region" in result.summary["warnings"][0]


def test_a_body_smaller_than_a_cell_is_named(pumice):
    grain = "bodies.grain={shape: {sphere: 0.03}, position: [0.68, 0.68, 0.9], motion: static}"
    rod = "bodies.rod={shape: {cylinder: [0.02, 0.8]}, position: [0.68, 0.68, 0.5], motion: static}"
    plate = "bodies.plate={shape: {box: [0.5, 0.5, 0.001]}, position: [0.5, 0.5, 0.7], motion: static}"
    for name, body in (("grain", grain), ("rod", rod)):
        (warning,) = pumice.run(PLUME, plate, body).summary["warnings"]
        assert f"bodies.{name}" in warning


TUNNEL = """
time: {end: 0.4, dt: 0.05}
domain: {upper: [2, 1], cells: [24, 12], boundary: {xlo: {type: inflow, velocity: [1, 0]}, xhi: open}}
gas: {}
bodies:
  gate: {shape: {box: [0.01, 2]}, position: [1.01, 0.5], motion: prescribed}
"""


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ([], 2, "1 m^3/s into a region that bodies have sealed"),
        (["bodies=null", "domain.boundary.xhi=slip"], 2, "1 m^3/s into a sealed box"),
        (["domain.boundary.xlo.velocity=[-(t > 0.12), 0]"], 1, "step 3 "),
        (["bodies.gate.position=[1.01, 1.6 - 3*t]", "gas.method=flip"], 1, "bodies have sealed"),
    ],
    ids=["by_a_body", "by_walls", "starts_later", "gate_shuts"],
)
def test_inflow_into_a_sealed_region_is_refused(pumice, words, status, cause):
    result = pumice.run(TUNNEL, *words, ranks=3 if status == 2 and not words else 1, status=status)
    assert result.text.count(cause) == result.text.count("domain.boundary.xlo") == 1
    assert result.folder.exists() == (status == 1)


def test_inflow_may_follow_a_piston(pumice):
    result = pumice.run(TUNNEL, "bodies.gate.position=[1.01 + t, 0.5]", FRAMES)
    np.testing.assert_allclose(result.field("velocity")[..., 0], 1, rtol=1e-5)
    assert result.summary["warnings"] == []


# Only the cell (7, 2, 8) is hit, in step 3.
THERE = "(t > 0.11)*(abs(x - 7.5/9) < 0.06)*(abs(y - 2.5/9) < 0.06)*(abs(z - 8.5/9) < 0.05)"


@pytest.mark.parametrize(
    ("words", "stage", "field"),
    [
        ([f"gas.force=[0, 1e300*{THERE}, 0]"], "force", "the velocity along y is 5e+298"),
        ([f"gas.force=[0, 1e60*{THERE}, 0]"], "diagnostics", "the velocity along"),
        (
            [f"sources.vent={{shape: {{sphere: 9}}, add: {{smoke: 1e308*{THERE}}}}}", "gas.method=flip"],
            "sources",
            "a particle's smoke is 5e+306",
        ),
        ([f"gas.scalars.dye={{initial: 1, reaction: 1e3*dye^2*{THERE}}}"], "reaction", "dye is"),
    ],
    ids=["force", "finite_but_too_fast", "source_on_particles", "reaction"],
)
def test_a_blow_up_names_its_step_stage_field_and_place(pumice, words, stage, field):
    result = pumice.run(PLUME, *words, ranks=3 if stage == "sources" else 1, status=1)
    message = f"step 3 (t = 0.15), stage {stage}: "
    assert result.text.count(message) == 1
    assert field in result.text.split(message)[1]
    assert "in cell (7, 2, 8)" in result.text or "in cell (7, 3, 8)" in result.text  # either face of it
    assert np.isfinite(list(result.columns().values())).all()


def test_a_failed_solve_names_the_place_of_its_largest_residual(pumice):
    """One Jacobi step leaves a residual only beside the face that the force has pushed."""
    words = ["sources=null", f"gas.force=[0, {THERE}*(y < 0.25), 0]", "pressure.max_iterations=1"]
    text = pumice.run(PLUME, *words, "-pressure_pc_type", "jacobi", ranks=2, status=1).text
    cell = re.search(r"step 3 .*stage pressure: .*in cell \((\d), (\d), (\d)\)", text).groups()
    assert np.abs(np.array(cell, dtype=float) - [7, 1.5, 8]).sum() <= 1.5


VENT = """
constants: {dust_u: 3}
time: {end: 0.1}
domain: {upper: [1, 1], cells: [8, 8], boundary: {all: periodic}}
gas: {}
sources:
  vent: {shape: {box: [2, 2]}, position: [0.5, 0.5], add: {velocity: [dust_u, 0]}}
"""


def test_a_first_step_that_could_never_reach_the_end_fails(pumice):
    words = ("domain.boundary={all: open}", "sources.vent.divergence=1e30")
    assert "would never reach its end" in pumice.run(VENT, *words, status=1, timeout=20).text


def test_a_constant_wins_over_a_variable_that_came_later(pumice):
    assert pumice.run(VENT)["max_speed"][-1] == pytest.approx(3 * 0.1)
