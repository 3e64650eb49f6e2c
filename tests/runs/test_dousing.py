"""A liquid and a gas in one run."""

import math

import pytest

SLAB = """
time: {end: 0.1, dt: 0.005}
gravity: [0, 0]
domain: {upper: [0.5, 2], cells: [8, 32], boundary: {y: open}}
gas: {}
liquid: {fill: y > 0.5 && y < 1}
probes:
  above: {value: v, at: [0.25, 1.7]}
  below: {value: v, at: [0.25, 0.2]}
"""


@pytest.mark.parametrize(
    ("word", "ranks"), [("gas.method=eulerian", 1), ("gas.method=flip", 2), ("gas.advection=central", 3)]
)
def test_a_falling_slab_is_a_piston(pumice, word, ranks):
    result = pumice.run(SLAB, word, "gravity=[0, -5]", ranks=ranks)
    assert [result["above"][-1], result["below"][-1]] == pytest.approx([-0.5, -0.5], rel=0.01)
    assert result["kinetic_energy"][-1] == pytest.approx((1000 * 0.25 + 1.2 * 0.75) * 0.5**2 / 2, rel=0.01)
    assert not result.summary["warnings"]


def test_the_pressure_is_each_fluids_own(pumice):
    probes = "probes={deep: {value: p, at: [0.25, 0.3]}, high: {value: p, at: [0.25, 1.5]}}"
    result = pumice.run(SLAB, "gravity=[0, -10]", "liquid.fill=y < 1", "domain.boundary={yhi: open}", probes)
    assert [result["deep"][-1], result["high"][-1]] == pytest.approx([7000, 0], abs=1)


# Sheets an eighth of a cell thick, one in each row of cells.
SPRAY = ["liquid.fill=mod(16*y, 1) < 1/8", "domain.boundary={all: periodic}"]


@pytest.mark.parametrize("method", ["eulerian", "flip"])
@pytest.mark.parametrize("dt", [0.005, 0.05])
def test_spray_cools_the_gas_and_its_heat_makes_steam(pumice, method, dt):
    """The gas falls from 900 K to 900 exp(-2.5), but only what it loses above 80 K boils water."""
    gas = f"gas={{method: {method}, density: 1.2, initial: {{temperature: 900}}}}"
    probes = "probes={hot: {value: temperature, reduce: mean}, vapour: {value: steam, reduce: integral}}"
    result = pumice.run(SLAB, *SPRAY, gas, probes, "liquid.in_gas.cooling=200", f"time.dt={dt}", ranks=2)
    mass = 1.2 * 7 / 8 * 1000 * (900 - 80) / 2.6e6
    assert result["hot"][-1] == pytest.approx(900 * math.exp(-2.5), rel=0.01)
    assert result["liquid_boiled"][-1] == pytest.approx(mass / 1000, rel=0.01)
    assert result["vapour"][-1] == pytest.approx(mass / 0.6, rel=0.01)


def test_spray_drags_the_gas(pumice):
    """d(slip)/dt = -k slip^2, with k = 3/4 0.44 f / size."""
    words = [
        "liquid.initial.velocity=[1, 0]",
        "liquid.in_gas.drop_size=0.004",
        "probes={gust: {value: u, reduce: mean}}",
    ]
    result = pumice.run(SLAB, *SPRAY, *words, "time.dt=0.001")
    assert 1 - result["gust"][-1] == pytest.approx(1 / (1 + 0.75 * 0.44 / 8 / 0.004 * 0.1), rel=0.01)


FIRE = """
time: {end: 1.6, dt: 0.01}
domain: {upper: [1, 1], cells: [20, 20], boundary: {yhi: open}}
gas: {buoyancy: {thermal_expansion: 1/2000}}
fire: {ignition: 300, burn_rate: 10, heat: 1500, cooling: 2}
liquid: {emitters: {tap: {shape: {box: [0.1, 0.15]}, position: [0, 0.075], velocity: [2, 0], during: [0.4, 1.3]}}}
"""


@pytest.mark.parametrize(
    "words",
    [
        ["sources.burner={shape: {sphere: 0.08}, position: [0.6, 0.08], set: {fuel: 1, temperature: 800}}"],
        [
            "sources.match={shape: {sphere: 0.2}, position: [0.6, 0.1], set: {temperature: 900}, during: [0, 0.2]}",
            "bodies.log={shape: {sphere: 0.07}, position: [0.6, 0.05], motion: static}",
            "bodies.log.burn={fuel: 1, burn_time: 9, heating_time: 0.1}",
        ],
    ],
)
def test_a_flood_puts_out_a_fire(pumice, words):
    wet, dry = pumice.run(FIRE, *words, "time.end=2", ranks=2), pumice.run(FIRE, *words, "time.end=2", "liquid=null")
    late = [result["fuel_burnt"][-1] - result["fuel_burnt"][-20] for result in (wet, dry)]
    assert late[1] > 1e-3 and late[0] < 0.01 * late[1]
    assert wet["liquid_boiled"][-1] > 0
