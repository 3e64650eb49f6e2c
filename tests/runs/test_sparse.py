"""Sparse FLIP, and the controls that act on particles."""

import math
import re
import shutil

import h5py
import numpy as np
import pytest
from restarts import assert_same_run

SPARSE = "method: flip, flip: {seeding: sources, ratio: 1}"
STILL = f"""
gravity: [0, 0]
time: {{end: 1, dt: 1/8}}
domain: {{upper: [1, 1], cells: [16, 16]}}
gas: {{{SPARSE}}}
output: {{every: 1, precision: double}}
"""


def particles(result, name, frame=-1):
    """In the order of their ids."""
    ids = result.dataset("particles", "VTKHDF/PointData/id", frame)
    path = "VTKHDF/Points" if name == "position" else f"VTKHDF/PointData/{name}"
    return result.dataset("particles", path, frame)[np.argsort(ids)]


def test_particles_come_with_smoke_and_go_when_it_is_spent(pumice):
    """A source covers 4 x 4 cells until t = 0.25; at the rate 8, its smoke takes ln(1000)/8 = 0.86 s to be spent."""
    source = "sources.puff={shape: {box: [0.25, 0.25]}, position: [0.5, 0.5], set: {smoke: 1}, during: [0.125, 0.25]}"
    fading = "shaping.fade={type: dissipation, rate: 8}"
    result = pumice.run(STILL, source, fading, "gas.flip.extrapolation=2", "time.end=1.5", ranks=2)
    count, mass, time = result["particles"], result["smoke_mass"], result["time"]
    assert list(count[:4]) == [0, 0, 8 * 8 * 8, 8 * 10 * 10]  # the grid's means reach a cell further
    assert np.all(count[3:9] > 0) and np.all(count[10:] == 0)
    assert mass[2:] == pytest.approx(mass[2] * np.exp(-8 * (time[2:] - 0.25)), rel=1e-6)
    assert mass[2] == pytest.approx(0.25**2, rel=0.01)


def test_what_is_too_faint_for_particles_still_burns_and_reacts(pumice):
    words = ("gas.initial.fuel=1e-4*x", "fire={ignition: 0, heat: 100}", "gas.scalars.age={reaction: 0.002*(y < 0.25)}")
    result = pumice.run(STILL, *words)
    assert result["fuel_burnt"] == pytest.approx(0.5e-4 * (1 - np.exp(-2 * result["time"])), rel=2e-3)
    assert not result["particles"][:5].any() and 0 < result["particles"][-1] <= 8 * 16 * 6
    assert result.field("age")[0, :3] == pytest.approx(0.002, rel=1e-9)


def test_smoke_from_a_face_is_all_there_and_stays_sharp(pumice):
    """A slug enters for 0.25 s, and crosses 40 cells, which would leave the grid's own advection 4 cells of blur."""
    inflow = "{type: inflow, velocity: [1, 0], smoke: t > 0.125 && t < 0.375}"
    domain = f"domain={{upper: [1, 0.25], cells: [64, 16], boundary: {{xlo: {inflow}, xhi: open}}}}"
    result = pumice.run(STILL, domain, "time={end: 0.875, dt: 1/96}", "output.every=0.875", ranks=3)
    smoke = result.field("smoke")[0].mean(axis=0)
    assert result["smoke_mass"][-1] == pytest.approx(0.25 * 0.25, rel=0.03)
    assert np.all(smoke[34:46] > 0.97) and np.all(smoke[:30] < 0.03) and np.all(smoke[50:] < 0.03)
    assert result["particles"][0] == 0 and result["particles"][-1] < 0.5 * 8 * 64 * 16


def test_a_fireball_swells_by_what_it_burns(pumice):
    """Gas that began with fuel f swells by exp(f b) once the share b has burnt. The series is that over a Gaussian."""
    domain = "domain={lower: [-1, -1], upper: [1, 1], cells: [64, 64], boundary: {all: open}}"
    words = ("gas.initial.fuel=exp(-(x^2 + y^2)/0.04)", "fire={ignition: 0, burn_rate: 4, expansion: 1, heat: 1}")
    result = pumice.run(
        STILL, domain, *words, "time={end: 0.5, dt: 1/96}", "probes.fuel={value: fuel, reduce: integral}"
    )
    burnt = 1 - math.exp(-2)
    terms = [burnt**n / math.factorial(n) / (n + 1) for n in range(20)]
    assert result["fuel"][-1] / result["fuel"][0] == pytest.approx((1 - burnt) * sum(terms), rel=0.02)
    made = sum(term * burnt / (n + 1) for n, term in enumerate(terms))
    assert result["fuel_burnt"][-1] / result["fuel"][0] == pytest.approx(made, rel=0.02)
    assert result["particles"][-1] < 0.5 * 8 * 64 * 64


# A fire in the lower end of a tall box, with all the controls, and a body in its way.
CORNER = """
time: {end: 0.6, dt: 0.025}
domain: {upper: [0.5, 0.5, 3], cells: [7, 7, 42], boundary: {x: periodic, zhi: open}}
pressure: {tolerance: 1e-12}
gas:
  method: flip
  flip: {seeding: sources, per_cell: 20, particle_scale: 1.5, separation: {rate: 5}}
  buoyancy: {thermal_expansion: 0.001}
fire: {ignition: 0, expansion: 0.2}
sources:
  burner: {shape: {sphere: 0.2}, position: [0.2, 0.25, 0.2], add: {fuel: 2}, during: [0.05, 1]}
shaping:
  wisps: {type: particle_turbulence, speed: 0.05, size: 0.2, mask: smoke*100}
bodies:
  ball: {shape: {sphere: 0.12}, position: [0.25, 0.25, 0.6], motion: static}
output: {every: 0.3, precision: double}
checkpoint: {every: 0.3}
"""


def test_ranks_share_the_particles_and_change_nothing(pumice):
    straight, alone = pumice.run(CORNER, ranks=3), pumice.run(CORNER)
    assert particles(straight, "position")[:, 2].max() < 2  # so an even cut would leave one rank none
    with h5py.File(straight.checkpoints()[-1]) as file:
        assert file["points_per_rank/gas_particles"][...].min() > 0
        assert np.ptp(np.diff(file["balance/layout_on_3"][7:11])) > 1
    assert list(straight["particles"]) == list(alone["particles"])
    assert particles(straight, "position") == pytest.approx(particles(alone, "position"), abs=1e-8)
    assert straight.field("smoke") == pytest.approx(alone.field("smoke"), abs=1e-8)

    first = pumice.run(CORNER, "time.end=0.3", ranks=3)
    other = shutil.copytree(first.folder, pumice.folder / "other")
    assert_same_run(pumice.run(CORNER, "--restart", out=first.folder, ranks=3), straight)
    on_two = pumice.run(CORNER, "--restart", out=other, ranks=2)
    assert on_two.field("smoke") == pytest.approx(alone.field("smoke"), abs=1e-8)


def test_check_gives_the_start_and_the_most(pumice):
    deck = pumice.write("deck.yaml", STILL)
    words = ("domain.cells=[128, 128]", "gas.initial.smoke=x < 0.1")
    sparse, full = pumice.call("check", deck, *words), pumice.call("check", deck, *words, "gas.flip.seeding=everywhere")
    assert re.findall("# (?:memory|frames|disk).*", sparse) == re.findall("# (?:memory|frames|disk).*", full)
    assert "warning" not in sparse
    most, start = re.search(r"# particles: up to (\S+); about (\S+) after", sparse).groups()
    assert (float(most), float(start)) == pytest.approx((8 * 128 * 128, 8 * 128 * 14.5), rel=0.04)


PERIODIC = STILL.replace("seeding: sources, ", "").replace("[16, 16]", "[16, 16], boundary: {all: periodic}")


def nearest_gaps(places):
    """In cells, round the periodic faces."""
    ways = (places[:, None, :2] - places[None, :, :2] + 0.5) % 1 - 0.5
    return 16 * np.sort(np.linalg.norm(ways, axis=2), axis=1)[:, 1]


@pytest.mark.parametrize(("dt", "ranks"), [("1/2", 1), ("1/16", 2)])
def test_lone_pairs_part_at_their_rate(pumice, dt, ranks):
    """One particle a cell, jittered by 0.2 either way. A pair that is under 0.7 apart is far from all others."""
    words = ("gas.flip.per_cell=1", "gas.flip.separation={rate: 1.5, distance: 0.7}", f"time.dt={dt}")
    result = pumice.run(PERIODIC, *words, ranks=ranks)
    before, after = (nearest_gaps(particles(result, "position", frame)) for frame in (0, 1))
    near = before < 0.7
    assert near.sum() > 10
    assert np.median((0.7 - after[near]) / (0.7 - before[near])) == pytest.approx(math.exp(-1.5), rel=1e-9)
    assert after.min() > 0.7 - 0.1 * math.exp(-1.5) - 0.01


@pytest.mark.parametrize("scale", [0.5, 2])
def test_a_particles_scale_sets_how_much_it_smooths(pumice, scale):
    """The weights are a box of a cell convolved with the particle's own, so each takes a sinc from a wave."""
    words = ("gas.initial.smoke=1 + sin(8*pi*x)", f"gas.flip.particle_scale={scale}", "gas.flip.per_cell=100")
    result = pumice.run(PERIODIC, *words, "time.dt=1", ranks=2)
    wave = np.sin(8 * np.pi * (np.arange(16) + 0.5) / 16)
    assert 2 * np.mean(result.field("smoke") * wave) == pytest.approx(np.sinc(1 / 4) * np.sinc(scale / 4), rel=0.005)


def test_particle_turbulence_has_its_speed_at_any_step_in_a_wind(pumice):
    """All its waves are shorter than two cells. At the long step, the wind takes a particle through two of them."""
    wisps = "shaping.wisps={type: particle_turbulence, speed: 0.02, size: 0.1, period: 2}"
    words = (wisps, "gas.initial.velocity=[0.25, 0.125]", "gas.flip.per_cell=16", "time.end=0.5")

    def strays(result, wind):
        ids = [np.sort(result.dataset("particles", "VTKHDF/PointData/id", frame)) for frame in (0, -1)]
        assert np.array_equal(*ids)  # none gathered or spread enough to be resampled
        return ((particles(result, "position") - particles(result, "position", 0) - wind + 0.5) % 1 - 0.5)[:, :2]

    long, short = (strays(pumice.run(PERIODIC, *words, f"time.dt={dt}"), [0.125, 0.0625, 0]) for dt in (0.5, 1 / 64))
    assert np.linalg.norm(long - short) < 0.05 * np.linalg.norm(short)
    instant = pumice.run(PERIODIC, wisps, "gas.flip.per_cell=16", "time={end: 0.01, dt: 0.01}", ranks=2)
    assert math.sqrt(2 * np.mean(strays(instant, 0) ** 2)) == pytest.approx(0.02 * 0.01, rel=0.1)
    assert instant["kinetic_energy"][-1] == 0


def test_an_eulerian_gas_refuses_particle_turbulence(pumice):
    words = ("gas.method=eulerian", "shaping.wisps={type: particle_turbulence, speed: 1, size: 1}")
    assert "shaping.wisps.type: an eulerian gas has no particles" in pumice.run(STILL, *words, status=2).text


@pytest.mark.parametrize(("threshold", "warns"), [(0.01, False), (0.3, True)])
def test_frames_that_lack_the_haze_are_warned_of(pumice, threshold, warns):
    """A Gaussian in a plane has the share q of its smoke where it is below q of its peak, less a cell's rim."""
    cloud = "gas.initial.smoke=exp(-((x - 0.5)^2 + (y - 0.5)^2)/0.04)"
    words = ("domain.cells=[48, 48]", f"gas.flip.threshold.smoke={threshold}", cloud)
    result = pumice.run(STILL, *words, "time.end=0.125", ranks=2)
    assert ("Lower gas.flip.threshold.smoke" in result.text) == warns
