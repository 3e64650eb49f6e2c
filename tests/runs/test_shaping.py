"""Shaping, sources of flow, rest coordinates and bodies that are solid to one thing, against their exact solutions.

Most decks are run with every method, at a step and at half of it, and all of them in one sweep."""

import numpy as np
import pytest
import yaml
from restarts import assert_same_run
from studies import run_together

METHODS = {
    "maccormack": {},
    "reflection": {"reflection": True},
    "weno5": {"advection": "weno5"},
    "flip": {"method": "flip", "flip": {"ratio": 1, "per_cell": 4}},
}
STEPS = (0.25, 0.125)
EACH = pytest.mark.parametrize(("method", "dt"), [(method, dt) for method in METHODS for dt in STEPS])

COMMON = """
pressure: {tolerance: 1e-10}
output: {every: 1, precision: double}
"""
DECKS = {
    "uniform": """
domain: {upper: [8, 8], cells: [4, 4], boundary: {all: periodic}}
gas:
  force: [0, 1]
  ambient_temperature: 10
  initial: {smoke: 2, temperature: 30}
  scalars: {fed: {}}
  rest: {period: 0.6}
sources:
  all: {shape: {box: [20, 20]}, add: {fed: 20}}
shaping:
  breeze: {type: wind, velocity: [2, 0], rate: 3, mask: 0.5}
  calm: {type: drag, rate: 1, mask: 7}
  fade: {type: dissipation, rate: 2, mask: t, fields: [smoke, temperature]}
  drain: {type: dissipation, rate: 20, fields: [fed]}
""",
    "layers": """
domain: {upper: [1, 2], cells: [4, 32], boundary: {x: periodic}}
gas: {initial: {velocity: [1e-3, 0], smoke: y < 1, temperature: abs(y - 1) < 0.125}, force: [0, -5], density: 1}
shaping:
  calm: {type: drag, rate: 2, mask: y/2}
  fade: {type: dissipation, rate: 1, mask: y < 0.5}
  blur: {type: dissipation, rate: 0, diffusivity: 0.01, mask: 0.5, fields: [temperature]}
""",
    "turbulence": """
domain: {upper: [1, 1], cells: [16, 16], boundary: {all: periodic}}
gas: {}
shaping:
  gusts: {type: turbulence, strength: 1e-6, size: 0.5, period: 0.3}
""",
    "disturbance": """
domain: {upper: [1, 1], cells: [16, 16], boundary: {all: periodic}}
gas: {}
shaping:
  fray: {type: disturbance, strength: 1e-6, size: 0.125, period: 0.07, mask: x < 0.5}
""",
    "push": """
domain: {upper: [1, 1], cells: [8, 8], boundary: {all: periodic}}
gas: {}
sources:
  fan: {shape: {box: [0.5, 0.25]}, position: [0.5, 0.5], add: {velocity: [0.01, 0.02*t]}, during: [0.1, 0.7]}
""",
    "release": """
domain: {upper: [4, 0.5], cells: [32, 4], boundary: {xhi: open}}
gas: {initial: {smoke: (1 - tanh(3*(x - 2)))/2}}
sources:
  puff: {shape: {box: [1, 2]}, position: [0.5, 0.5], divergence: 0.5}
""",
    "hold": """
domain: {upper: [4, 1], cells: [16, 4], boundary: {x: periodic}}
gas: {}
sources:
  fan: {shape: {box: [3, 2]}, position: [2, 0.5], set: {velocity: [2, 0]}}
""",
}
BOX = "domain: {upper: [4, 1], cells: [32, 8]}\ngas: {}\n"
CUBE = "domain: {upper: [1, 1, 1], cells: [24, 24, 24], boundary: {all: periodic}}\ngas: {}\ntime: {steps: 1, dt: 1}\n"
FALL = """
time: {end: 0.5, dt: 0.05}
gravity: [0, 0, -10]
domain: {upper: [1, 1, 2], cells: [8, 8, 16]}
gas: {density: 500}
bodies:
  shelf: {shape: {box: [2, 2, 0.25]}, position: [0.5, 0.5, 1], motion: static}
  ball: {shape: {sphere: 0.25}, position: [0.5, 0.5, 1.625]}
probes: {height: {body: ball, value: z}}
"""
SINGLES = {
    "sealed": BOX
    + """
time: {steps: 1, dt: 0.1}
sources: {puff: {shape: {box: [1, 2]}, position: [0.5, 0.5], divergence: 2}}
""",
    "pocket": """
time: {steps: 2, dt: 0.01}
domain: {upper: [4, 1], cells: [32, 8], boundary: {xhi: open}}
gas: {}
bodies: {wall: {shape: {box: [0.25, 2]}, position: [1, 0.5], motion: static}}
sources:
  inside: {shape: {sphere: 0.2}, position: [0.5, 0.5], divergence: 1}
  outside: {shape: {box: [0.5, 0.5]}, position: [2, 0.5], divergence: 1}
""",
    "trail": BOX
    + """
time: {steps: 1, dt: 1}
sources:
  shot: {shape: {box: [0.25, 0.25]}, position: [-1 + 6*t, 0.25], add: {smoke: 1}, set: {temperature: 3}}
  leap: {shape: {box: [0.25, 0.25]}, position: ["t < 0.3 ? 0.5 : 3.5", 0.75], add: {smoke: 1}}
""",
    "blade": """
time: {steps: 1, dt: 1}
domain: {lower: [-1, -1], upper: [1, 1], cells: [16, 16]}
gas: {}
sources: {blade: {shape: {box: [1.8, 0.3]}, rotation: 360*t, set: {smoke: 1}}}
""",
    "patches": CUBE
    + "sources: {all: {shape: {box: [4, 4, 4]}, add: {smoke: 1}, noise: {size: 0.25, period: 1e9, cover: 0.3}}}",
    "eddies": CUBE + "shaping: {a: {type: turbulence, strength: 1e-3, size: 0.4, period: 1e9, octaves: 2}}",
    "blocks": CUBE + "shaping: {a: {type: disturbance, strength: 1e-3, size: 1/24}}",
    "from rest": BOX.replace("[32, 8]", "[32, 8], boundary: {x: periodic}")
    + "time: {end: 1}\nshaping: {a: {type: wind, velocity: [2, 0], rate: 1e6}}",
    "vortex": """
time: {end: 1, dt: 0.05}
domain: {lower: [-1, -1], upper: [1, 1], cells: [16, 16], boundary: {all: {type: inflow, velocity: [-y, x]}}}
gas: {advection: weno5, initial: {velocity: [-y, x]}, rest: {}}
""",
}


@pytest.fixture(scope="module")
def runs(module_pumice):
    cases = {name: (COMMON + text, {}) for name, text in SINGLES.items()}
    for name, text in DECKS.items():
        for method, keys in METHODS.items():
            for dt in STEPS:
                time = {"end": 3 if name == "hold" else 1, "dt": dt}
                sections = {"gas": yaml.safe_load(text)["gas"] | keys, "time": time}
                cases[f"{name} {method} {dt}"] = (COMMON + text, sections)
    for name, body, solid_to in [("ghost", "shelf", "gas"), ("sieve", "shelf", "bodies"), ("unseen", "ball", "bodies")]:
        bodies = yaml.safe_load(FALL)["bodies"]
        bodies[body]["solid_to"] = solid_to
        cases[name] = (COMMON + FALL, {"bodies": bodies, "coupling": "two_way" if name == "unseen" else "one_way"})
    return run_together(module_pumice, cases)


def centres(result, lower, upper, axis):
    count = result.field("smoke").shape[2 - axis]
    return lower + (upper - lower) * (np.arange(count) + 0.5) / count


@EACH
def test_wind_drag_and_a_force_approach_their_balance(runs, method, dt):
    result, rate = runs[f"uniform {method} {dt}"], 1.5 + 1
    balance = np.array([1.5 * 2, 1, 0]) / rate
    assert result.field("velocity") == pytest.approx(np.tile(balance * -np.expm1(-rate), (1, 4, 4, 1)), abs=1e-9)


@EACH
def test_dissipation_decays_to_ambient_and_balances_a_source(runs, method, dt):
    result = runs[f"uniform {method} {dt}"]
    assert result.field("smoke") == pytest.approx(2 / np.e, rel=1e-9)
    assert result.field("temperature") == pytest.approx(10 + 20 / np.e, rel=1e-9)
    assert result.field("fed") == pytest.approx(1, rel=0.0014)


@EACH
def test_rest_coordinates_are_renewed_in_turn(runs, method, dt):
    """At t = 1 the sets were last renewed at 0.6 and 0.9. The bound is the trapezoidal rule's, with room to spare."""
    result = runs[f"uniform {method} {dt}"]
    for name, since in ("rest", 0.6), ("rest2", 0.9):
        travelled = 1.2 * (1 - since + (np.exp(-2.5) - np.exp(-2.5 * since)) / 2.5)
        assert result.field(name)[0, 0, :, 0] == pytest.approx(centres(result, 0, 8, 0) - travelled, abs=dt**2 / 4)
    assert result.field("rest_weight") == pytest.approx(2 / 3)


def test_rest_coordinates_turn_with_a_vortex(runs):
    x, y = np.meshgrid(*[centres(runs["vortex"], -1, 1, 0)] * 2)
    rest = runs["vortex"].field("rest")[0]
    error = np.abs(rest[..., 0] + 1j * rest[..., 1] - (x + 1j * y) * np.exp(-1j))
    assert error[np.hypot(x, y) < 0.5].max() < 0.02 / 8  # of a cell


@EACH
def test_masks_choose_where_controls_act(runs, method, dt):
    result = runs[f"layers {method} {dt}"]
    y, blurred = centres(result, 0, 2, 1), result.field("temperature")[0].mean(axis=1)
    inner = (np.abs(y - 0.5) > 0.1) & (np.abs(y - 1) > 0.1) if method == "flip" else y > 0  # transfers blur edges
    smoke = np.where(y < 0.5, 1 / np.e, y < 1)
    assert result.field("smoke")[0, :, 0][inner] == pytest.approx(smoke[inner], abs=1e-8)
    assert result.field("velocity")[0, :, 0, 0] == pytest.approx(
        1e-3 * np.exp(-y), rel=0.02 if method == "flip" else 1e-6
    )
    assert np.diff(result.field("pressure")[0].mean(axis=1)) == pytest.approx(-5 / 16, rel=1e-4), "whatever the drag"
    variance = np.sum(blurred * (y - 1) ** 2) / blurred.sum() - np.mean((y[14:18] - 1) ** 2)
    assert variance == pytest.approx(2 * 0.005, rel=0.15 if method == "flip" else 1e-6)
    assert blurred.min() >= -1e-12


def carried_velocity(result):
    if not result.frames("particles"):
        return result.field("velocity")
    ids, velocity = (result.dataset("particles", f"VTKHDF/PointData/{name}") for name in ("id", "velocity"))
    return velocity[np.argsort(ids)]


@pytest.mark.parametrize("control", ["turbulence", "disturbance"])
@pytest.mark.parametrize("method", METHODS)
def test_noise_gives_the_same_impulse_at_any_step(runs, control, method):
    """It is too weak to carry itself, and its period is shorter than the steps can follow. FLIP's transfers
    make a little divergence, which each step projects away."""
    coarse, fine = (carried_velocity(runs[f"{control} {method} {dt}"]) for dt in STEPS)
    assert np.abs(fine).max() > 1e-8
    assert coarse == pytest.approx(fine, abs=(0.03 if method == "flip" else 1e-5) * np.abs(fine).max())


def test_noise_has_the_strength_that_was_asked_for(runs):
    """The projection takes nothing from curl noise, and a third of the square of white noise."""
    assert runs["eddies"]["kinetic_energy"][-1] == pytest.approx(0.6e-6, rel=0.03)
    assert np.abs(runs["eddies"].field("pressure")).max() < 1e-14
    assert runs["blocks"]["kinetic_energy"][-1] == pytest.approx(0.6e-6 * 2 / 3, rel=0.03)


def test_noise_leaves_a_source_its_share_in_patches(runs):
    smoke = runs["patches"].field("smoke")
    assert smoke.mean() == pytest.approx(0.3, rel=0.03)
    assert [np.mean(smoke == 0), np.mean(np.isclose(smoke, 1))] == pytest.approx([0.55, 0.15], abs=0.02)


def test_an_adaptive_step_foresees_a_stiff_wind(runs):
    assert runs["from rest"]["dt"].max() <= 1 / 16 * (1 + 1e-9)
    assert runs["from rest"]["max_speed"][1:] == pytest.approx(2)


@EACH
def test_a_source_pushes_for_exactly_its_time(runs, method, dt):
    momentum = runs[f"push {method} {dt}"].field("velocity").mean(axis=(0, 1, 2))[:2]
    exact = 0.125 * 0.01 * np.array([0.7 - 0.1, 0.7**2 - 0.1**2])
    assert momentum == pytest.approx(exact, rel=0.05 if method == "flip" else 1e-3)


@EACH
def test_a_source_holds_a_velocity(runs, method, dt):
    assert runs[f"hold {method} {dt}"].field("velocity")[..., 0] == pytest.approx(2, rel=1e-3)


@EACH
def test_released_gas_leaves_and_thins_no_smoke(runs, method, dt):
    result = runs[f"release {method} {dt}"]
    x = centres(result, 0, 4, 0)
    assert result.field("velocity")[0, ..., 0].mean(axis=0) == pytest.approx(0.5 * np.minimum(x, 1), abs=1e-8)
    assert result["divergence"].max() < 1e-9
    assert result.field("smoke")[0, :, :4] == pytest.approx(1, abs=1e-3)
    assert result.field("smoke").max() <= 1 + 1e-9
    lag = {"reflection": 0, "weno5": dt / 4}.get(method, dt)
    assert result["smoke_mass"][-1] / 0.5 == pytest.approx(2 + 0.5 * (1 - lag), abs=0.01)
    assert not result.summary["warnings"]


def test_a_sealed_region_takes_up_released_gas_evenly_with_a_warning(runs):
    sealed, x = runs["sealed"], centres(runs["sealed"], 0, 4, 0)
    assert sealed.field("velocity")[0, 1, :, 0] == pytest.approx(2 * np.minimum(x, 1) - x / 2, abs=1e-8)
    assert sealed["divergence"].max() < 1e-9
    assert "sources.puff.divergence: it acts in a sealed region" in str(sealed.summary["warnings"])
    (warning,) = runs["pocket"].summary["warnings"]
    assert "sources.inside.divergence" in warning
    assert runs["pocket"].field("velocity")[0, :, -1, 0].mean() == pytest.approx(0.25)


def test_a_fast_source_leaves_an_even_trail_and_a_jump_leaves_none(runs):
    smoke = runs["trail"].field("smoke")[0]
    assert smoke[1:3] == pytest.approx(0.25 / 6, rel=0.02)
    assert runs["trail"].field("temperature")[0, 1:3] == pytest.approx(3)
    assert smoke[5, [4, 28]] == pytest.approx([0.3, 0.7], abs=1e-3) and not smoke[5, 6:26].any()
    x, y = np.meshgrid(*[centres(runs["blade"], -1, 1, 0)] * 2)
    assert runs["blade"].field("smoke")[0][np.hypot(x, y) < 0.8] == pytest.approx(1)


def test_a_body_can_be_solid_to_the_gas_or_to_bodies_alone(runs):
    assert runs["ghost"]["height"][-1] == pytest.approx(1.625 - 5 * 0.5**2, abs=0.01)
    assert runs["ghost"].field("solid")[7:9] == pytest.approx(1)
    assert runs["sieve"]["height"][-1] == pytest.approx(1.375, abs=0.01)
    assert not runs["sieve"].field("solid")[:8].any()
    assert runs["unseen"]["height"] == pytest.approx(runs["sieve"]["height"], abs=0.005), "it is not buoyed up"
    assert runs["unseen"]["max_speed"].max() < 1e-9


EVERYTHING = """
time: {end: 0.2, dt_max: 0.025}
domain: {upper: [1.5, 1, 1], cells: [14, 9, 8], boundary: {xhi: open, y: periodic}}
pressure: {tolerance: 1e-11}
coupling: two_way
gas: {rest: {period: 0.13}, density: 300}
bodies: {ball: {shape: {sphere: 0.2}, position: [1, 0.5, 0.6]}}
sources:
  jet:
    shape: {sphere: 0.2}
    position: [0.3 + t, 0.5, 0.4]
    set: {smoke: 1, velocity: [1, 0, x]}
    add: {velocity: [0, 3, 0]}
    divergence: 4
    noise: {size: 0.6, period: 0.2}
shaping:
  fade: {type: dissipation, rate: 1, diffusivity: 0.01, mask: z}
  fray: {type: disturbance, strength: 2, size: 0.2, period: 0.05, mask: smoke}
  gusts: {type: turbulence, strength: 1, size: 0.7, mask: 0.5 + u}
  breeze: {type: wind, velocity: [z, 0, 0], rate: 2, mask: x}
output: {every: 0.1, precision: double, views: [grid]}
checkpoint: {}
"""


@pytest.mark.parametrize("word", ["gas.method=flip", "gas.advection=weno5"])
def test_restarts_and_ranks_change_nothing(pumice, word):
    straight = pumice.run(EVERYTHING, word)
    first = pumice.run(EVERYTHING, word, "time.end=0.1")
    assert_same_run(pumice.run(EVERYTHING, word, "--restart", out=first.folder), straight)
    shared = pumice.run(EVERYTHING, word, ranks=3)
    for name in ("velocity", "smoke", "rest", "rest2"):
        assert shared.field(name) == pytest.approx(straight.field(name), abs=1e-7)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("shaping.fade.fields=[smok]", "shaping.fade.fields: the gas carries no `smok`"),
        ("shaping.fray.mask=dye", "shaping.fray.mask"),
    ],
)
def test_bad_controls_are_refused(pumice, word, message):
    assert message in pumice.run(EVERYTHING, word, status=2).text
