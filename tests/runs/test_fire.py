"""Combustion, against the solutions of its equations."""

import math

import numpy as np
import pytest
from restarts import assert_same_run

STILL = """
gravity: [0, 0]
time: {end: 1, dt: 1/24}
domain: {upper: [1, 1], cells: [8, 8]}
gas: {ambient_temperature: 300, initial: {fuel: 1, temperature: 600}}
fire: {}
probes:
  fuel: {value: fuel, reduce: mean}
  heat: {value: temperature, reduce: mean}
  glow: {value: flame, reduce: mean}
"""
METHODS = [("gas.method=eulerian",), ("gas.advection=central",), ("gas.method=flip", "gas.flip.ratio=1")]
EVERYWHERE = "shape: {box: [4, 4]}"


def integrate(rates, start, end, steps=20000):
    """By the classical Runge-Kutta method, far finer than any run."""
    state, dt = np.array(start, float), end / steps
    for _ in range(steps):
        first = rates(state)
        second = rates(state + dt / 2 * first)
        third = rates(state + dt / 2 * second)
        state = state + dt / 6 * (first + 2 * second + 2 * third + rates(state + dt * third))
    return state


@pytest.mark.parametrize("method", METHODS)
def test_burning_and_cooling_are_exact_at_any_step(pumice, method):
    result = pumice.run(STILL, *method, "time.dt=0.25", "fire={burn_rate: 3, cooling: 0.5, soot: 0.2, flame_time: 0.2}")
    t = result["time"]
    left = np.exp(-3 * t)
    assert result["fuel"] == pytest.approx(left, rel=1e-12)
    assert result["fuel_burnt"] == pytest.approx(1 - left, rel=1e-12)
    assert result["smoke_mass"] == pytest.approx(0.2 * (1 - left), rel=1e-12)
    assert result["heat"] == pytest.approx(300 + 300 * np.exp(-t / 2) + 1200 * (np.exp(-t / 2) - left), rel=1e-12)
    assert result["glow"] == pytest.approx(1.5 * (left - np.exp(-5 * t)), rel=1e-12)


def test_each_cell_burns_radiates_and_goes_out_as_its_equations_say(pumice):
    """A seeded draw of rates, with cells from cold to hot and lean to rich, at 5 and 180 steps a second."""
    k, heat, cooling, radiation = np.random.default_rng(8).uniform([2, 500, 1, 1e-9], [6, 1500, 3, 3e-9])
    fire = f"fire={{burn_rate: {k}, heat: {heat}, cooling: {cooling}, radiation: {radiation}}}"
    words = (fire, "gas.initial={fuel: x, temperature: 200 + 1500*y}", "output={every: 1, precision: double}")

    def rates(state):
        fuel, temperature = state
        burning = k * fuel * (temperature >= 500)
        loss = cooling * (temperature - 300) + radiation * (temperature**4 - 300**4)
        return np.array([-burning, heat * burning - loss])

    x, y = np.meshgrid(*[(np.arange(8) + 0.5) / 8] * 2)
    fuel, temperature = integrate(rates, [x, 200 + 1500 * y], 1, steps=5000)
    assert np.any((fuel < x) & (temperature < 500)) and np.any(fuel == x)
    for rate, ranks in ((5, 1), (180, 3)):
        result = pumice.run(STILL, *words, f"time.dt=1/{rate}", ranks=ranks)
        assert result.field("fuel")[0] == pytest.approx(fuel, rel=2e-3)  # the reference's own step in the crossing
        assert result.field("temperature")[0] == pytest.approx(temperature, rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_sources_feed_and_light_it_at_the_right_instants(pumice, method):
    """Nothing falls on a step. Heating reaches ignition at 0.13 + 0.2, and the supply stops at 0.71."""
    sources = (
        f"sources.heater={{{EVERYWHERE}, add: {{temperature: 1000}}, during: [0.13, 0.4]}}",
        f"sources.feed={{{EVERYWHERE}, add: {{fuel: 3}}, during: [0, 0.71]}}",
    )
    result = pumice.run(STILL, *method, *sources, "gas.initial={}", "gas.diffusivity.fuel=0.001", "time.dt=1/7")
    left = (1.5 + (3 * 0.33 - 1.5) * math.exp(-2 * 0.38)) * math.exp(-2 * 0.29)
    assert result["fuel"][-1] == pytest.approx(left, rel=1e-6)
    assert result["fuel_burnt"][-1] == pytest.approx(3 * 0.71 - left, rel=1e-6)


def test_held_fuel_burns_at_its_full_rate_under_a_pilot(pumice):
    """The pilot is barely hot enough, and the cooling would put it out within a step."""
    source = f"sources.burner={{{EVERYWHERE}, set: {{fuel: 0.5, temperature: 501}}}}"
    result = pumice.run(STILL, source, "gas.initial={}", "fire={burn_rate: 8, heat: 0, cooling: 9}", "time.dt=0.25")
    assert result["fuel_burnt"] == pytest.approx(4 * result["time"], rel=1e-12)
    assert result["heat"][1:] == pytest.approx(501, rel=1e-12)


# A slab burns at the closed end of a tube.
TUBE = """
gravity: [0, 0]
time: {end: 0.5, dt: 1/24}
domain: {upper: [4, 0.125], cells: [128, 4], boundary: {xhi: open}}
pressure: {tolerance: 1e-11}
gas: {initial: {fuel: "exp(-(x/0.4)^2)", temperature: 600}}
fire: {burn_rate: 30, expansion: 1.5, soot: 1}
probes:
  outflow: {value: u, at: [4, 0.06]}
checkpoint: {every: 0.25}
"""


@pytest.mark.parametrize("method", METHODS)
def test_burnt_gas_swells_alike_at_24_and_180_steps_a_second(pumice, method):
    """Gas that began with fuel f ends as soot f, in exp(1.5 f) times its volume."""
    fuel = np.exp(-(((np.arange(4000) + 0.5) / 400) ** 2))
    soot = 0.125 * np.sum(fuel * np.exp(1.5 * fuel)) / 1000
    slow, fast = (pumice.run(TUBE, *method, f"time.dt=1/{rate}") for rate in (24, 180))
    assert slow["smoke_mass"][-1] == pytest.approx(soot, rel=0.03)
    assert fast["smoke_mass"][-1] == pytest.approx(soot, rel=0.03)
    assert slow["smoke_mass"][-1] == pytest.approx(fast["smoke_mass"][-1], rel=0.015)


@pytest.mark.parametrize("method", METHODS)
def test_an_explosion_restarts_and_agrees_between_ranks(pumice, method):
    words = (*method, "time={end: 0.06, dt_max: 0.02}", "output={every: 0.03, precision: double}")
    straight = pumice.run(TUBE, *words, ranks=2)
    first = pumice.run(TUBE, *words, "time.end=0.03", ranks=2)
    assert_same_run(pumice.run(TUBE, *words, "--restart", out=first.folder, ranks=2), straight)
    assert pumice.run(TUBE, *words, ranks=3).field("smoke") == pytest.approx(straight.field("smoke"), abs=1e-8)


def test_buoyancy_follows_its_direction(pumice):
    words = ("gravity=[0, -2]", "gas.buoyancy={thermal_expansion: 0.01, direction: [3, 4]}", "fire=null")
    probes = "probes={u: {value: u, reduce: mean}, v: {value: v, reduce: mean}}"
    result = pumice.run(STILL, *words, probes, "domain.boundary.all=periodic", "time.end=0.25")
    assert (result["u"][-1], result["v"][-1]) == pytest.approx((0.6 * 1.5, 0.8 * 1.5))


def test_fuel_is_carried_without_a_fire(pumice):
    inflow = "domain.boundary={xlo: {type: inflow, velocity: [4, 0], fuel: 0.5}, xhi: open}"
    result = pumice.run(STILL, inflow, "fire=null", "probes.glow=null", "gas.initial={}")
    assert result["fuel"][-1] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (("gas=null",), 2, "fire: there is no gas to burn in"),
        (("gas.scalars.flame={}",), 2, "gas.scalars.flame: fire writes a field of this name"),
        (("gas.buoyancy.direction=[0, 0]",), 2, "direction: it has no length"),
        (("fire.radiation=1e-9", "gas.ambient_temperature=-5"), 2, "needs absolute temperatures"),
        (("fire.radiation=1",), 1, "fire.radiation cools gas of"),
        (("fire={burn_rate: 1e6, expansion: 1}", "domain.boundary.all=open"), 1, "parts of one step"),
        (("fire.expansion=0.1", "time.steps=1"), 0, "fire.expansion: the domain is sealed"),
        (("gas.initial={}", "time.steps=1"), 0, "nothing burns"),
    ],
)
def test_what_cannot_work_is_named(pumice, words, status, message):
    assert message in pumice.run(STILL, *words, status=status).text


@pytest.mark.parametrize(("speed", "drifts"), [(0.5, False), (4, True)])
def test_advection_that_makes_or_loses_fuel_is_reported(pumice, speed, drifts):
    """A sealed box keeps its fuel, or has burnt it. Long steps through a vortex do not."""
    swirl = f"gas.initial.velocity=[{speed}*sin(pi*x)*cos(pi*y), -{speed}*cos(pi*x)*sin(pi*y)]"
    blob = "gas.initial.fuel=exp(-((x - 0.5)^2 + (y - 0.15)^2)/0.01)"
    words = ("domain.cells=[16, 16]", "gas.advection=semi_lagrangian", "fire={burn_rate: 0.5, soot: 0}", swirl, blob)
    result = pumice.run(STILL, *words, "time={end: 0.5, dt: 0.1}", ranks=2)
    drift = (result["fuel"] + result["fuel_burnt"]) / result["fuel"][0] - 1
    assert (np.abs(drift).max() > 0.1) == drifts == ("over 10% of the fuel" in result.text)


def test_what_swells_or_passes_a_face_is_not_taken_for_drift(pumice):
    faces = "domain.boundary={all: slip, xlo: {type: inflow, velocity: [1, 0], fuel: 1, temperature: 600}, xhi: open}"
    result = pumice.run(STILL, faces, "domain.cells=[32, 4]", "fire.expansion=1", "time={end: 2}", ranks=2)
    assert result["fuel_burnt"][-1] > 1 and not result.summary["warnings"]
