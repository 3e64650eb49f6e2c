"""Dust against its definition: a thickness times an area, whatever the cells and the particles."""

import numpy as np
import pytest
from restarts import assert_same_run

# Two plates part above the domain, and the debris from the square metre between them falls through still gas.
FALLING = """
time: {end: 0.5, dt: 0.1}
gravity: [0, 0, 0]
domain: {lower: [-2, -1, -8], upper: [2, 1, 0], cells: [8, 4, 16], boundary: {all: open}}
gas: {}
bodies:
  plates: {shape: {box: [0.1, 1, 1]}, repeat: [2, 1, 1], position: ["0.1*i - 0.05", 0, 2], velocity: ["2*i - 1", 0, 0]}
debris: {from: [plates], per_area: 300, scatter: 0, gravity: [0, 0, -1e7], drag: 1e6}
sources:
  dust: {from: debris, thickness: 0.02, younger_than: 0.55, during: [0.4, 9], add: {smoke: 5}}
output: {every: 1, precision: double}
"""
# Two blocks part so slowly that the gas stays still, and never reaches their crack.
CREEPING = """
time: {end: 0.5, dt: 0.1}
gravity: [0, 0, 0]
domain: {lower: [-1, -1, -1], upper: [1, 1, 1], cells: [12, 12, 12], boundary: {all: open}}
gas: {}
bodies:
  blocks: {shape: {box: [0.6, 0.9, 0.8]}, repeat: [2, 1, 1], position: [0.6*i - 0.3, 0, 0], velocity: [1e-6*i, 0, 0]}
  pebble: {shape: {sphere: 0.1}, position: [9, 0, 0]}
debris: {from: [blocks], opening: 1e-8, per_area: 0}
sources:
  dust: {from: cracks, faster_than: 0, younger_than: 0.25, add: {smoke: 5}}
  other: {from: cracks, faster_than: 0, bodies: [pebble], add: {smoke: 1}}
  fast: {from: cracks, faster_than: 2e-6, add: {smoke: 1}}
"""
WALL = """
time: {end: 0.3, dt_max: 0.02}
domain: {lower: [-1, -1, 0], upper: [2, 1, 1.5], cells: [12, 8, 6], boundary: {all: open, zlo: slip}}
gas: {buoyancy: {smoke_weight: 0.1}}
pressure: {tolerance: 1e-10}
bodies:
  wall: {shape: {box: [0.2, 1, 1]}, position: [0, 0, 0.5], fracture: {pieces: 8}, glue: {strength: 1e5, to: [domain]}}
  ball: {shape: {sphere: 0.2}, position: [-0.5, 0, 0.6], velocity: [6, 0, 0], density: 7800}
debris: {from: [wall], per_area: 300}
sources:
  trails: {from: debris, add: {smoke: 5}, noise: {size: 0.5}}
  cracks: {from: cracks, add: {temperature: 5}}
  impacts: {from: impacts, set: {smoke: 1}}
probes:
  heat: {value: temperature, reduce: integral}
output: {every: 0.15, precision: double}
checkpoint: {}
"""


@pytest.mark.parametrize(
    ("ranks", "words"),
    [
        (1, []),
        (3, ["domain.cells=[9, 7, 47]", "debris.per_area=2000", "gas.advection=weno5"]),
        (2, ["gas.diffusivity.smoke=1e-9", "debris.per_area=3"]),
    ],
)
def test_trails_have_the_same_total_and_no_gaps(pumice, ranks, words):
    """At 10 m/s the debris is 1 to 3.5 m below the domain's top while the source is on and it is young enough."""
    result = pumice.run(FALLING, "time.end=0.8", *words, ranks=ranks)
    assert result["smoke_mass"][4:] == pytest.approx(5 * 0.02 * np.array([0, 0.1, 0.2, 0.25, 0.25]), rel=1e-9)
    assert 5 * result["dust_raised"] == pytest.approx(result["smoke_mass"], rel=1e-9)
    layers = result.field("smoke").mean(axis=(1, 2)) * 4 * 2
    tops = np.linspace(-8, 0, len(layers) + 1)[1:]
    crossed = (tops <= -1.5) & (tops - 8 / len(layers) >= -3)
    assert crossed.sum() > 1 and layers[crossed] == pytest.approx(5 * 0.02 / 10, rel=1e-6)


def test_trails_are_filtered_by_speed_and_weighed_by_age(pumice):
    sources = {
        "slow": "{from: debris, faster_than: 11, add: {smoke: 1}}",
        "aged": "{from: debris, during: [0.4, 9], strength: age*(speed > 9), add: {temperature: 1}}",
    }
    words = [f"sources.{name}={source}" for name, source in sources.items()]
    probe = "probes.heat={value: temperature, reduce: integral}"
    result = pumice.run(FALLING, "sources.dust=null", *words, probe, "time.end=0.7")
    assert not result["smoke_mass"].any()
    assert result["heat"][-1] == pytest.approx(0.01 * (0.5**2 - 0.3**2) / 2)


def test_flip_particles_take_the_dust(pumice):
    """Their means on the grid are not conservative, so this needs many cells."""
    result = pumice.run(FALLING, "time.end=0.7", "gas.method=flip", "domain.cells=[24, 12, 48]", ranks=2)
    assert result["smoke_mass"][-1] == pytest.approx(5 * 0.02 * 0.25, rel=0.01)


def test_a_grid_that_follows_goes_where_dust_will_be_raised(pumice):
    result = pumice.run(FALLING, "time.end=0.8", "domain.cells=[16, 16, 64]", "domain.follow={margin: 2}", ranks=2)
    assert result["smoke_mass"][-1] == pytest.approx(5 * 0.02 * 0.25, rel=1e-9)
    assert result["dust_raised"][-1] == pytest.approx(0.02 * 0.25, rel=1e-9)
    assert result["domain_cells"].max() < 16 * 16 * 64 and not result.summary["warnings"]


def test_dust_pushes_the_gas_along_and_releases_gas(pumice):
    """In a periodic box the gas keeps the momentum that it is given. In a duct what is released leaves by the ends."""
    source = "{from: debris, younger_than: 9, during: [0.425, 0.475], %s}"
    words = ["debris.drag=1e12", "debris.gravity=[0, 0, -1e13]", "probes.w={value: w, reduce: integral}"]
    push = source % "add: {velocity: [0, 0, 3*dust_w]}"
    result = pumice.run(FALLING, *words, "domain.boundary={all: periodic}", f"sources.dust={push}")
    assert result["w"][-1] == pytest.approx(3 * -10 * 0.01 * 0.05, rel=1e-3)
    outflow = 'probes.w={value: "w*((z > -0.5) - (z < -7.5))/0.5", reduce: integral}'
    release = source % "divergence: 7"
    result = pumice.run(FALLING, *words, outflow, "domain.boundary={z: open}", f"sources.dust={release}")
    assert result["w"][-1] == pytest.approx(7 * 0.01 / 2, rel=1e-3)


def test_dust_keeps_to_its_side_of_a_thin_wall(pumice):
    """The sheet lies above the centres of the cells that it cuts, and the debris slides on it."""
    sheet = "bodies.sheet={shape: {box: [9, 9, 0.01]}, position: [0, 0, -1.1], motion: static}"
    words = ["sources.dust.faster_than=0", "debris.gravity=[0, 0, -1e3]", "debris.drag=0", "debris.restitution=0"]
    result = pumice.run(FALLING, sheet, *words, ranks=2)
    assert not result.field("smoke")[:14].any()
    assert result["smoke_mass"][-1] == pytest.approx(5 * 0.02 * 0.1)


@pytest.mark.parametrize(("ranks", "cells"), [(1, 12), (3, 23)])
def test_a_crack_that_the_grid_does_not_resolve_gives_all_its_dust(pumice, ranks, cells):
    result = pumice.run(CREEPING, f"domain.cells={[cells] * 3}", ranks=ranks)
    assert result["smoke_mass"] == pytest.approx(5 * 0.01 * 0.72 * np.array([0, 0, 0.1, 0.2, 0.25, 0.25]), rel=1e-4)


@pytest.mark.parametrize(("ranks", "dt"), [(1, 0.05), (2, 0.011)])
def test_an_impact_gives_dust_once_where_it_happens_and_a_near_miss_none(pumice, ranks, dt):
    """The bodies are too small for the gas. Two meet head on at 6 m/s, two miss, and one bounces on the floor at 4."""
    ball = "shape: {sphere: 0.01}, restitution: 0.5"
    deck = f"""
time: {{end: 0.33, dt: {dt}}}
gravity: [0, 0, 0]
domain: {{upper: [4, 2, 2], cells: [8, 4, 4]}}
gas: {{}}
bodies:
  pair: {{{ball}, repeat: [2, 1, 1], position: [0.8 + 0.9*i, 0.6, 1.1], velocity: [3 - 6*i, 0, 0]}}
  miss: {{{ball}, repeat: [2, 1, 1], position: [0.8 + 0.9*i, 1.6 + 0.022*i, 1.1], velocity: [3 - 6*i, 0, 0]}}
  drop: {{{ball}, position: [3.1, 1.1, 0.3], velocity: [0, 0, -4]}}
sources:
  dust: {{from: impacts, younger_than: 0.1, add: {{smoke: 1e3}}}}
output: {{every: 1, precision: double}}
"""
    expected = np.zeros((4, 4, 8))
    expected[2, 1, 2], expected[0, 2, 6] = 6, 4
    expected *= 1e3 * 0.1 * 0.01 * (4 / 3 * np.pi * 0.01**3) ** (2 / 3) / 10 / 0.5**3
    assert pumice.run(deck, ranks=ranks).field("smoke") == pytest.approx(expected, rel=1e-6, abs=1e-12)


def test_dust_is_the_same_on_any_ranks_and_after_a_restart(pumice):
    whole = pumice.run(WALL, ranks=2)
    half = pumice.run(WALL, "time.end=0.15", ranks=2)
    assert half["heat"][-1] > 0
    assert_same_run(pumice.run(WALL, "--restart", out=half.folder, ranks=2), whole)
    alone = pumice.run(WALL)
    for name in ("smoke", "temperature"):
        assert alone.field(name) == pytest.approx(whole.field(name), abs=1e-5 * whole.field(name).max())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("debris=null", "name them with debris"),
        ("sources.dust.bodies=[block]", "did you mean blocks"),
        ("sources.dust.strength=radius", "sources.dust.strength"),
    ],
)
def test_bad_dust_is_refused(pumice, override, message):
    assert message in pumice.run(CREEPING, override, status=2).text
