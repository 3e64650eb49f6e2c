"""A grid that follows the smoke."""

import h5py
import numpy as np
import pytest
from restarts import assert_same_run

STILL = """
time: {end: 1, dt: 0.05}
domain: {upper: [8, 8], cells: [64, 64], follow: {margin: 2}}
gas: {ambient_temperature: 300}
output: {every: 0.25, precision: double}
"""

# The ball starts beyond the grid, and breaks the pillar in the smoke.
SCENE = """
time: {end: 0.24, dt: 0.02}
domain:
  upper: [4, 2, 3]
  cells: [32, 16, 24]
  boundary: {all: open, zlo: slip}
  follow: {margin: 2}
pressure: {tolerance: 1e-11}
gas: {buoyancy: {thermal_expansion: 0.1}}
sources:
  vent: {shape: {sphere: 0.2}, position: [1.6 + 6*t, 1, 0.3 + 5*t], set: {smoke: 1, temperature: 5}}
bodies:
  block: {shape: {box: [0.3, 0.3, 0.3]}, repeat: [1, 1, 2], position: [1.5, 1, 0.15 + 0.3*k]}
  ball: {shape: {sphere: 0.2}, position: [0.6, 1.05, 0.5], velocity: [8, 0, 0]}
debris: {from: [block]}
probes:
  mean: {value: w, at: [2.6, 1, 1.2], average: {}}
output: {every: 0.12, precision: double}
checkpoint: {}
"""


def on_lattice(result, name, shape, frame=-1):
    """A frame's field in the domain's cells, with NaN beyond the grid. The domain starts at the origin."""
    with h5py.File(result.frames("grid")[frame]) as file:
        image = file["VTKHDF"].attrs
        first = np.rint(image["Origin"] / image["Spacing"] + [0, 0, 0.25]).astype(int)[::-1]
    values = result.field(name, frame)
    whole = np.full((*shape, *values.shape[3:]), np.nan)
    whole[tuple(slice(start, start + count) for start, count in zip(first, values.shape))] = values
    return whole


def test_smoke_stays_where_sources_put_it_as_the_grid_grows(pumice):
    """Squares of 2 x 2 cells, at random places and times, in still gas."""
    random = np.random.default_rng(7)
    expected, sources = np.zeros((1, 64, 64)), []
    for number in range(6):
        i, j = random.integers(1, 63, 2)
        start, rate = 0.15 * number + 0.01, random.uniform(1, 2)
        expected[0, j - 1 : j + 1, i - 1 : i + 1] += 0.1 * rate
        sources.append(
            f"sources.s{number}={{shape: {{box: [0.25, 0.25]}}, position: [{i / 8}, {j / 8}], add: {{smoke: {rate}}}, "
            f"during: [{start}, {start + 0.1}]}}"
        )
    probe = "probes.late={value: temperature + smoke + dudx + x, at: " + f"[{i / 8}, {j / 8}]}}"
    result = pumice.run(STILL, *sources, probe, "probes.heat={value: temperature, reduce: integral}", ranks=3)
    assert np.nan_to_num(on_lattice(result, "smoke", expected.shape)) == pytest.approx(expected, abs=1e-12)
    assert result["smoke_mass"][-1] == pytest.approx(expected.sum() / 64, rel=1e-12)
    assert not result["smoke_dropped"].any()
    assert result["domain_cells"][0] < result["domain_cells"][-1] / 8
    assert result["late"][[0, -1]] == pytest.approx(300 + i / 8 + np.array([0, expected[0, j, i]]), abs=1e-10)
    assert result.text.count("warning") == 1
    assert "probes.heat: it leaves out the ambient gas" in result.text


def test_what_shrinking_drops_is_below_the_threshold_and_counted(pumice):
    faint = "sources.faint={shape: {box: [1, 1]}, position: [7, 7], add: {smoke: 0.004}, during: [0, 0.2]}"
    dense = "gas.initial.smoke=0.002*(abs(x - 1) < 0.5 && abs(y - 1) < 0.5)"
    result = pumice.run(STILL, faint, dense, ranks=2)
    assert result["smoke_dropped"][-1] == pytest.approx(0.004 * 0.2, rel=1e-12)
    assert result["smoke_mass"][-1] == pytest.approx(0.002, rel=1e-12)
    assert result["domain_cells"][-1] < result["domain_cells"][0] / 8
    assert "left behind is over 1%" in result.text
    kept = pumice.run(STILL, faint, dense, "domain.follow.shrink=false")
    assert kept["smoke_mass"][-1] == pytest.approx(0.0028, rel=1e-12)


@pytest.mark.parametrize("method", ["advection: weno5", "method: flip, flip: {ratio: 1, per_cell: 4}"])
def test_a_puff_rides_the_wind_across_the_domain(pumice, method):
    gas = f"gas={{{method}, initial: {{velocity: [5, 2.5], smoke: 'exp(-8*((x - 1.5)^2 + (y - 2)^2))'}}}}"
    probes = [f"probes.{axis}_moment={{value: smoke*{axis}, reduce: integral}}" for axis in "xy"]
    result = pumice.run(STILL, gas, *probes, "domain.boundary.all=open", "domain.follow.margin=4", ranks=2)
    mass, flip = result["smoke_mass"], "flip" in method
    assert mass + result["smoke_dropped"] == pytest.approx(np.pi / 8, rel=2e-3 if flip else 1e-6)
    assert result["x_moment"] / mass == pytest.approx(1.5 + 5 * result["time"], abs=5e-3)
    assert result["y_moment"] / mass == pytest.approx(2 + 2.5 * result["time"], abs=5e-3)
    assert np.abs(result.field("velocity") - [5, 2.5, 0]).max() < 1e-10
    assert np.isnan(on_lattice(result, "smoke", (1, 64, 64))[0, 16, 12])  # where it began
    if flip:
        ids = result.dataset("particles", "VTKHDF/PointData/id")
        assert len(np.unique(ids)) == len(ids) == pytest.approx(4 * result["domain_cells"][-1], rel=0.03)


def test_a_plume_keeps_its_smoke_and_rises_as_in_the_whole_domain(pumice):
    """The grid ends by filling the closed box."""
    words = [
        "gas={advection: weno5, kinematic_viscosity: 0.01, buoyancy: {smoke_weight: -2}}",
        "domain={upper: [5, 6], cells: [40, 48], follow: {threshold: {smoke: 1e-6}}}",
        "sources.vent={shape: {box: [0.5, 0.5]}, position: [2.5, 0.5], add: {smoke: 2}}",
        "probes.moment={value: smoke*y, reduce: integral}",
        "time={end: 2, dt: 0.025}",
    ]
    result, whole = pumice.run(STILL, *words), pumice.run(STILL, *words, "domain.follow=null")
    assert result["domain_cells"][0] < 0.3 * result["domain_cells"][-1] == 0.3 * 40 * 48
    assert result["smoke_mass"] == pytest.approx(0.5 * result["time"], abs=1e-10)
    assert result["moment"][-1] == pytest.approx(whole["moment"][-1], rel=0.03)


def test_growing_leaves_the_flow_in_the_old_cells_alone(pumice):
    """The step after it is too short to do anything but project, which would stir them if the new gas did not fit."""
    words = [
        "gas={buoyancy: {smoke_weight: -1}, initial: {smoke: '(x - 4)^2 + (y - 3)^2 < 0.3'}}",
        "bodies.rock={shape: {sphere: 0.4}, position: [5, 4], motion: static}",
        "pressure.tolerance=1e-12",
        "checkpoint={}",
    ]
    result = pumice.run(STILL, *words, "time={steps: 2, dt: 0.02}")
    before = on_lattice(result, "velocity", (1, 64, 64))
    wider = ["domain.follow.margin=23", "time={steps: 3, dt: 1e-9}", "--restart"]
    pumice.run(STILL, *words, *wider, out=result.folder, ranks=2)
    after, old = on_lattice(result, "velocity", (1, 64, 64)), np.isfinite(before)
    assert after[old] == pytest.approx(before[old], abs=1e-7)
    assert np.nanmax(np.abs(after[~old])) > 0.1 * np.abs(before[old]).max() > 0.01


@pytest.mark.parametrize(
    ("words", "cells"),
    [
        (["domain.follow.bodies=[rock]"], 16 * 8),
        (["probes.drag={body: rock, value: fx}"], 16 * 8),
        (
            ["gas.initial.vorticity=(x - 4)*exp(-4*((x - 4)^2 + (y - 4)^2))", "domain.follow.threshold.speed=1e-6"],
            64**2,
        ),
    ],
)
def test_bodies_and_flow_can_be_followed_too(pumice, words, cells):
    rock = "bodies.rock={shape: {box: [1.4, 0.4]}, position: [2, 6.5], motion: static}"
    assert list(pumice.run(STILL, rock, *words, "time.end=0.05", "output=null")["domain_cells"]) == [cells, cells]


@pytest.mark.parametrize(
    "words", [["gas.method=flip", "gas.flip.per_cell=2"], ["coupling=two_way", "gas.reflection=true"]]
)
def test_restarts_and_rank_counts_choose_the_same_boxes(pumice, words):
    straight = pumice.run(SCENE, *words, ranks=2)
    cells = straight["domain_cells"]
    assert cells[0] != cells[6] != cells[-1]
    assert straight["debris"][-1] > 0
    for ranks in (2, 3):
        half = pumice.run(SCENE, *words, "time.end=0.12", ranks=2 if ranks == 2 else 1)
        resumed = pumice.run(SCENE, *words, "--restart", out=half.folder, ranks=ranks)
        if ranks == 2:
            assert_same_run(resumed, straight)
        assert np.array_equal(resumed["domain_cells"], cells)
        for column in ("smoke_mass", "kinetic_energy", "rigid_energy", "mean"):
            assert resumed[column] == pytest.approx(straight[column], rel=1e-6, abs=1e-10)


def test_other_runs_can_go_on_from_one_that_follows_or_not(pumice):
    puff = "gas.initial.smoke=abs(x - 3) < 0.5 && abs(y - 3) < 0.5"
    first = pumice.run(STILL, puff, "checkpoint={}", "domain.follow=null", "time.end=0.1")
    pumice.run(STILL, puff, "checkpoint={}", "--restart", out=first.folder)
    assert first["domain_cells"][-1] == 16 * 16
    assert first["smoke_mass"] == pytest.approx(1)
    text = pumice.run(STILL, puff, "domain.follow=null", "time.end=2", "--restart", out=first.folder, status=2).text
    assert "put follow back" in text
    words = [f"gas.initial.from={first.folder}", "domain.cells=[128, 128]", "gas.buoyancy.smoke_weight=0.1"]
    finer = pumice.run(STILL, *words, "domain.follow.margin=128", "time.end=0.05", "probes.fall={value: v, at: [3, 3]}")
    assert finer["smoke_mass"] == pytest.approx(1, rel=0.01)
    assert finer["fall"][-1] == pytest.approx(-0.981 * 0.05 / 2, rel=0.05)  # far from walls, pressure takes half


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["domain.boundary.x=periodic"], "domain.boundary.x: domain.follow cannot wrap round"),
        (["domain.boundary.xlo={type: inflow, velocity: [1, 0]}"], "may not reach xlo"),
        (["gas.initial.velocity=[1, 0]"], "but xlo is a wall"),
        (["gas.initial.vorticity=x"], "give domain.follow.threshold.speed"),
        (["gas.exact.smoke=0"], "gas.exact: with domain.follow"),
        (["domain.follow.bodies=[rock]"], "the deck has no `bodies`"),
    ],
)
def test_what_cannot_be_followed_is_refused(pumice, words, message):
    assert message in pumice.run(STILL, *words, status=2).text


def test_converge_is_refused(pumice):
    text = pumice.call("converge", pumice.write("deck.yaml", STILL), "--cells", "16,32", "--out", "levels", status=2)
    assert "domain.follow: each level would follow" in text
