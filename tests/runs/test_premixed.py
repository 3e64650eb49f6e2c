"""The thin premixed flame, against the speeds and volumes that its jump conditions give."""

import math
import sys

import numpy as np
import pytest
from conftest import SOURCE
from restarts import assert_same_run

sys.path.insert(0, str(SOURCE / "postproc"))
from pumice import Run  # noqa: E402
from pumice.verification.flames import late_slope, mean_area, outflow, radius  # noqa: E402

PLANE, SPHERE, SLOT = (SOURCE / f"inputs/verification/{name}_flame.yaml" for name in ("planar", "spherical", "slot"))
METHODS = ["gas.method=eulerian", "gas.advection=weno5", "gas.method=flip"]


@pytest.mark.parametrize(("method", "step"), list(zip(METHODS, ["1/20", "1/1000", "1/180"])))
def test_a_plane_flame_moves_and_pushes_as_its_jump_says(pumice, method, step):
    """A seeded draw of the speed and the ratio. The last probes' gas was cold and unburnt."""
    speed, ratio = np.random.default_rng(len(method)).uniform([0.3, 3], [0.5, 7])
    probes = (f"probes.{name}={{value: {name}, at: [0.3, 0]}}" for name in ("fuel", "smoke", "temperature"))
    words = (f"constants={{n: 64, speed: {speed}, ratio: {ratio}}}", "gas.initial.temperature=1000*(x < 2/n)")
    result = pumice.run(PLANE, method, f"time={{end: {0.5 / (speed * ratio)}, dt: {step}}}", *words, *probes)
    run = Run(result.folder)
    assert late_slope(run, result["front"]) == pytest.approx(ratio * speed, rel=2e-3)
    assert result["ahead"][-1] == pytest.approx((ratio - 1) * speed, rel=1e-3)
    assert result["behind"][-1] == pytest.approx(0, abs=1e-6)
    assert late_slope(run, result["fuel_burnt"]) == pytest.approx(speed / 64, rel=0.01)
    assert result["fuel"][-1] == pytest.approx(0, abs=1e-3)
    assert (result["smoke"][-1], result["temperature"][-1]) == pytest.approx((0.5, 1500), rel=0.1)


def test_cells_without_particles_burn_too(pumice):
    words = ("gas.method=flip", "gas.flip={seeding: sources, threshold: {smoke: 9, temperature: 1e4}}")
    words += ("gas.initial.temperature=1000*(x < 2/n)",)
    probes = (f"probes.{name}={{value: {name}, at: [0.3, 0]}}" for name in ("fuel", "temperature"))
    result = pumice.run(PLANE, "constants={n: 64, speed: 0.5, ratio: 5}", "time.end=0.2", *words, *probes)
    assert not result["particles"].any()
    assert late_slope(Run(result.folder), result["front"]) == pytest.approx(2.5, rel=2e-3)
    assert (result["fuel"][-1], result["temperature"][-1]) == pytest.approx((0, 1500), rel=0.1, abs=1e-3)


def test_a_spherical_flame_grows_round_gas_at_rest(pumice):
    """The front lags by about a cell over the radius, so two grids extrapolate to the right speed."""
    coarse, fine = (Run(pumice.run(SPHERE, f"constants.n={n}").folder) for n in (20, 30))
    slow, fast = (late_slope(run, radius(run)) for run in (coarse, fine))
    assert 3 * fast - 2 * slow == pytest.approx(3, rel=0.025)
    assert outflow(fine) == pytest.approx(2.5, rel=0.025)
    assert fine.diagnostics["behind"][-1] < 0.025 * 2.5


def test_a_flame_on_a_slot_burns_what_comes_in(pumice):
    """Hot air lights it. Its wedge is short by some cells, so two grids extrapolate to the right area."""
    coarse, fine = (mean_area(Run(pumice.run(SLOT, f"constants.n={n}").folder)) for n in (6, 12))
    assert 2 * fine - coarse == pytest.approx(1.2 / 0.4, rel=0.05)


BOX = """
gravity: [0, 0]
time: {end: 0.5, dt_max: 0.02}
domain: {upper: [1, 0.5], cells: [32, 16], boundary: {yhi: open}}
pressure: {tolerance: 1e-11}
gas: {ambient_temperature: 300, initial: {fuel: 1}}
fire: {burn_rate: 0, premixed: {speed: 2}}
sources:
  match: {shape: {sphere: 0.06}, position: [0.21, 0.2], set: {temperature: 1000}, during: [0.051, 0.052]}
output: {every: 0.25, precision: double}
checkpoint: {every: 0.25}
"""


@pytest.mark.parametrize(
    "barrier",
    [
        "bodies.wall={shape: {box: [0.004, 2]}, position: [0.61, 0.25], rotation: 5, motion: static}",
        "gas.initial.fuel=abs(x - 0.61) > 0.04",
    ],
)
def test_a_brief_spark_burns_all_up_to_a_wall_or_a_gap(pumice, barrier):
    ball = "bodies.ball={shape: {sphere: 0.07}, position: [0.4, 0.25], motion: static}"
    result = pumice.run(BOX, ball, barrier, "fire.ignition=700")
    area, fuel, gas = result["flame_area"], result.field("fuel")[0], result.field("solid")[0] < 1
    assert not area[result["time"] <= 0.051].any() and area.max() > 0.4 and area[-1] == 0
    assert fuel[:, :17][gas[:, :17]].max() < 0.4  # what is left is too lean
    assert fuel[:, :17].mean() < 0.01
    assert fuel[:, 22:] == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_burning_body_lights_the_mixture(pumice, method):
    """Two plane fronts leave the wall. They start within a cell or two of it."""
    wall = "{shape: {box: [0.125, 2]}, position: [0.5, 0.25], motion: static}"
    burn = "bodies.wall.burn={fuel: 1e-6, burn_time: 1, temperature: 900, pilot: 900}"
    result = pumice.run(BOX, method, "sources=null", f"bodies.wall={wall}", burn, "time.end=0.125", ranks=2)
    assert result["flame_area"][-1] == pytest.approx(2 * 0.5, rel=0.01)
    assert result["fuel_burnt"][-1] == pytest.approx(2 * 0.125, abs=1.5 / 32)


def test_a_source_is_a_burner_that_the_flame_cannot_enter(pumice):
    """The gas leaves it more slowly than the flame moves."""
    jet = "{shape: {box: [1/4, 1/8]}, position: [1/4, 1/16], set: {fuel: 1, temperature: 300, velocity: [0, 1.5]}}"
    result = pumice.run(BOX, "gas.initial={}", f"sources.jet={jet}", "sources.match.during=[0.1, 0.11]")
    assert result.field("flame_distance")[0, :4, 4:12].min() > 0 > result.field("flame_distance")[0, 6, 8]
    assert result.field("fuel")[0, 7:].max() < 0.4 < result.field("flame")[0, 4:7].max()


@pytest.mark.parametrize(
    ("extra", "ranks"), [(("gas.advection=weno5",), 1), (("gas.method=flip", "domain.follow={margin: 3}"), 2)]
)
def test_a_burning_cloud_restarts_and_agrees_between_ranks(pumice, extra, ranks):
    cloud = "gas.initial.fuel=exp(-((x - 0.23)^2 + (y - 0.21)^2)/0.04)"
    paddle = "bodies.paddle={shape: {box: [0.1, 0.02]}, position: [0.33, 0.2], rotation: 200*t, motion: prescribed}"
    words = (*extra, cloud, paddle, "fire.premixed={speed: 0.5, expansion_ratio: 3}", "output.every=0.08")
    straight = pumice.run(BOX, *words, "time.end=0.16", ranks=ranks)
    first = pumice.run(BOX, *words, "time.end=0.08", ranks=ranks)
    assert first["flame_area"][-1] > 2 * math.pi * 0.04
    assert_same_run(pumice.run(BOX, *words, "time.end=0.16", "--restart", out=first.folder, ranks=ranks), straight)
    other = pumice.run(BOX, *words, "time.end=0.16", ranks=3)
    assert other.field("flame_distance") == pytest.approx(straight.field("flame_distance"), abs=1e-7)


def test_a_flame_that_is_too_cool_warns_and_goes_out(pumice):
    result = pumice.run(
        BOX, "fire={heat: 100, burn_rate: 0, premixed: {speed: 2, expansion_ratio: 2}}", "domain.boundary={}"
    )
    assert "burns to only 350 K" in result.text and "expansion_ratio: the domain is sealed" in result.text
    assert result.field("fuel").mean() > 0.9 and result["flame_area"][-1] == 0


@pytest.mark.parametrize(("ratio", "falls_short"), [(1, False), (6, True)])
def test_a_cloud_burns_whole_or_the_run_says_so(pumice, ratio, falls_short):
    words = ("gas.initial.fuel=(x - 0.5)^2 + (y - 0.5)^2 < 0.025", "sources.match.position=[0.5, 0.5]")
    square = "domain={upper: [1, 1], cells: [56, 56], boundary: {all: open}}"
    flame = f"fire.premixed={{speed: 0.5, expansion_ratio: {ratio}}}"
    result = pumice.run(BOX, *words, flame, square, "sources.match.shape.sphere=0.03", "pressure={}")
    share = result["fuel_burnt"][-1] / (result.field("fuel", 0).sum() / 56**2)
    assert (share < 0.8) == falls_short == ("going out beside lean fuel" in result.text)


def test_a_name_that_the_flame_writes_is_refused(pumice):
    assert "writes an output of this name" in pumice.run(BOX, "gas.scalars.flame_distance={}", status=2).text
