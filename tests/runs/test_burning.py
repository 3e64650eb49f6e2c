"""Bodies that burn, against the solutions of their equations."""

import math

import numpy as np
import pytest
from restarts import assert_same_run

# The gas stays at 700 K, and burns at once whatever it is given.
OVEN = """
gravity: [0, 0, 0]
time: {end: 0.75, dt: 1/24}
domain: {upper: [1, 1, 1], cells: [10, 10, 10]}
gas: {ambient_temperature: 300, initial: {temperature: 700}}
fire: {ignition: 400, burn_rate: 1e12, heat: 0}
bodies:
  log:
    shape: {box: [0.4, 0.3, 0.25]}
    position: [0.51, 0.48, 0.52]
    rotation: [10, 20, 30]
    motion: static
    burn: {fuel: 0.2, ignition: 500, heating_time: 0.3, burn_time: 0.4}
probes:
  heat: {body: log, value: temperature}
  black: {body: log, value: char}
  left: {body: log, value: fuel, reduce: sum}
  alight: {body: log, value: burning, reduce: sum}
  in_gas: {value: fuel, reduce: integral}
"""
LIGHTS = 0.3 * math.log((700 - 300) / (700 - 500))
BOX = 2 * (0.4 * 0.3 + 0.4 * 0.25 + 0.3 * 0.25)
FLAT = (
    "gravity=[0, 0]",
    "domain={upper: [1, 1], cells: [17, 14]}",
    "bodies.log.position=[0.5, 0.5]",
    "bodies.log.rotation=20",
)
MOVING = (
    "bodies.log.motion=prescribed",
    "bodies.log.position=[0.4 + 0.3*t, 0.5, 0.5]",
    "bodies.log.rotation=[0, 90*t, 9]",
)
OCTAHEDRON = "".join(f"v {x} {y} {z}\n" for x, y, z in 0.25 * np.vstack([np.eye(3), -np.eye(3)])) + "".join(
    f"f {a} {b} {c}\n" for a, b, c in ("123", "243", "453", "513", "216", "426", "546", "156")
)


def assert_burns_on_time(result, area):
    t = result["time"]
    char = np.clip((t - LIGHTS) / 0.4, 0, 1)
    assert result["heat"] == pytest.approx(700 - 400 * np.exp(-t / 0.3), rel=1e-9)
    assert result["black"] == pytest.approx(char, abs=1e-9)
    assert result["alight"] == pytest.approx(area * ((char > 0) & (char < 1)), rel=1e-7)
    assert result["left"] == pytest.approx(0.2 * area * (1 - char), rel=1e-7, abs=1e-12)
    assert result["fuel_given_off"] == pytest.approx(0.2 * area * char, rel=1e-7)
    assert result["fuel_burnt"] + result["in_gas"] == pytest.approx(result["fuel_given_off"], rel=1e-9)


@pytest.mark.parametrize(
    ("area", "words"),
    [
        (BOX, ("fire.burn_rate=0", "domain.cells=[13, 16, 11]")),
        (BOX, (*MOVING, "gas.advection=central")),
        (BOX, ("bodies.log.motion=dynamic", "bodies.log.spin=[1, 2, 0]", "gas.method=flip")),
        (math.pi / 4, ("bodies.log.shape={sphere: 0.25}", "time.dt=1/180", "fire.burn_rate=5")),
        (math.sqrt(3) / 4, ("bodies.log.shape={mesh: gem.obj}", "bodies.log.solid_to=bodies")),
        (math.pi / 2, (*FLAT, "bodies.log.shape={sphere: 0.25}")),
        (1.2, (*FLAT, "bodies.log.shape={hull: [[0, 0], [0.4, 0], [0, 0.3]]}", "time.dt=1/180", "gas.method=flip")),
    ],
)
def test_a_surface_lights_on_time_and_the_gas_gains_what_it_loses(pumice, area, words):
    pumice.write("gem.obj", OCTAHEDRON)
    assert_burns_on_time(pumice.run(OVEN, *words), area)


def test_a_cached_body_burns(pumice):
    first = pumice.run(OVEN, *MOVING, "output={every: 0.125, views: [bodies]}")
    entry = (
        f"{{motion: {{cache: {first.folder}}}, burn: {{fuel: 0.2, ignition: 500, heating_time: 0.3, burn_time: 0.4}}}}"
    )
    assert_burns_on_time(pumice.run(OVEN, f"bodies.log={entry}"), BOX)


def triangles(result, frame=-1):
    """Of a run on one rank: each one's centre and area."""
    corners = result.dataset("bodies", "VTKHDF/Points", frame)[result.dataset("bodies", "VTKHDF/Connectivity", frame)]
    a, b, c = corners.reshape(-1, 3, 3).transpose(1, 0, 2)
    return (a + b + c) / 3, np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


def test_frames_show_each_patch_and_covered_faces_do_not_burn(pumice):
    """Two logs of seeded sizes, one on the other, in gas that is hot for x < 0.5."""
    x, y = np.random.default_rng(8).uniform(0.3, 0.5, 2)
    log = f"{{box: [{x}, {y}, 0.2]}}"
    result = pumice.run(
        OVEN,
        *(f"bodies.log.{word}" for word in (f"shape={log}", "repeat=[1, 1, 2]", "rotation=[0, 0, 0]")),
        "bodies.log.position=[0.5, 0.5, 0.1 + 0.2*k]",
        "bodies.stone={shape: {box: [0.2, 0.2, 0.2]}, position: [0.2, 0.2, 0.8], motion: static}",
        "gas.initial.temperature='x < 0.5 ? 700 : 450'",
        "output={every: 1, precision: double}",
    )
    centre, area = triangles(result)
    char, heat, group = (
        result.dataset("bodies", f"VTKHDF/CellData/{name}") for name in ("char", "temperature", "group")
    )
    log = group == 0
    assert area[log].sum() == pytest.approx(4 * x * y + 0.8 * (x + y))
    assert area[~log] == pytest.approx([0.02] * 12)
    bare = log & ~np.isclose(centre[:, 2], 0) & ~np.isclose(centre[:, 2], 0.2)
    hot, warm = bare & (centre[:, 0] < 0.45), bare & (centre[:, 0] > 0.55)
    assert char[hot] == pytest.approx(1)
    assert heat[warm] == pytest.approx(450 - 150 * math.exp(-0.75 / 0.3))
    middle = log & (np.abs(centre[:, :2] - 0.5).max(axis=1) < 0.05) & ~bare
    assert middle.any()
    assert not char[warm | middle | ~log].any()
    assert 0.2 * char @ area == pytest.approx(result["fuel_given_off"][-1])


@pytest.mark.parametrize("method", ["eulerian", "flip"])
def test_a_plate_thinner_than_a_cell_burns_on_its_hot_side_alone(pumice, method):
    plate = ("shape={box: [0.01, 1]}", "position=[0.49, 0.5]", "rotation=0")
    result = pumice.run(
        OVEN,
        *FLAT,
        *(f"bodies.log.{word}" for word in plate),
        f"gas={{method: {method}, ambient_temperature: 300, initial: {{temperature: 'x < 8/17 ? 700 : 300'}}}}",
        "fire.burn_rate=0",
        "probes.behind={value: fuel, reduce: max, where: x > 0.49}",
    )
    assert result["fuel_given_off"][-1] == pytest.approx(0.2)
    assert not result["behind"].any()


HANGING = (
    "gravity=[0, 0, -10]",
    "time.end=1.5",
    "domain.cells=[6, 6, 6]",
    "bodies.log={shape: {box: [1/3, 1/3, 1/3]}, position: [0.5, 0.5, 5/6], density: 600,"
    " glue: {strength: 5000, to: [domain]}, burn: {fuel: 0.2, ignition: 500, heating_time: 0.3, burn_time: 1.8}}",
    "probes.fall={body: log, value: -w}",
)


@pytest.mark.parametrize(
    ("words", "char"),
    [
        (("time.dt=1/24",), 0.6),
        (("time.dt=1/180", "rigid.sleep=false"), 0.6),
        (("time.dt=1/24", "bodies.log.burn.weakening=1.1", "gas.method=flip"), 0.6 / 1.1),
    ],
)
def test_a_loaded_bond_fails_when_char_has_taken_its_spare_strength(pumice, words, char):
    """The log's weight pulls with 2000 Pa, of the 5000 that the glue holds. Its speed tells when it was let go,
    which must be within half of the solver's cycle of 1/96 s."""
    result = pumice.run(OVEN, *HANGING, *words)
    falling = np.flatnonzero(result["bonds"] == 0)[1]
    assert result["time"][falling] - result["fall"][falling] / 10 == pytest.approx(LIGHTS + 1.8 * char, abs=1 / 192)


PLANKS = """
time: {end: 2.5, dt_max: 0.04}
domain: {upper: [1, 1.5], cells: [24, 36], boundary: {all: open, ylo: slip}}
gas: {ambient_temperature: 300, buoyancy: {thermal_expansion: 1/3000}}
fire: {burn_rate: 10, heat: 1500, cooling: 2}
bodies:
  lower:
    shape: {box: [0.1, 0.4]}
    position: [0.3, 0.3]
    motion: static
    burn: {fuel: 0.15, burn_time: 1, heating_time: 0.2, temperature: "y < 0.2 ? 600 : 300"}
  upper: {shape: {box: [0.1, 0.3]}, position: [0.3, 0.85], motion: static, burn: {fuel: 0.15, heating_time: 0.2}}
  aside: {shape: {box: [0.1, 0.3]}, position: [0.8, 0.3], motion: static, burn: {fuel: 0.15, heating_time: 0.2}}
probes:
  lower: {body: lower, value: char}
  upper: {body: upper, value: char}
  aside: {body: aside, value: char}
"""


@pytest.mark.parametrize(
    "method", ["gas.method=eulerian", "gas.method=flip", "gas.method=flip gas.flip.seeding=sources", "domain.follow={}"]
)
def test_fire_creeps_up_one_body_and_jumps_to_the_next(pumice, method):
    """Only 30% of the lower plank's surface is lit at the start."""
    result = pumice.run(PLANKS, *method.split())
    assert result["lower"][-1] > 0.9
    assert not result["upper"][result["time"] < 0.2].any()
    assert result["upper"][-1] > 0.2
    assert not result["aside"].any()


def test_a_burning_wall_falls_alike_on_any_ranks_and_across_restarts(pumice):
    wall = (
        *HANGING,
        "time.end=0.5",
        "pressure.tolerance=1e-12",
        "domain.cells=[9, 9, 9]",
        "fire={ignition: 400, burn_rate: 3, heat: 100}",
        "bodies.log.shape.box=[0.6, 0.3, 1/3]",
        "bodies.log.fracture={pieces: 5}",
        "bodies.log.burn={fuel: 0.1 + x, heating_time: 0.1, burn_time: 0.3, ignition: 500, patch_size: 0.015}",
        "checkpoint={}",
    )
    straight = pumice.run(OVEN, *wall, ranks=2)
    assert straight["bonds"][-1] < straight["bonds"][5] and straight["fall"][-1] > 0.5
    halves = [pumice.run(OVEN, *wall, "time.steps=5", ranks=ranks) for ranks in (2, 1)]
    same, other = (pumice.run(OVEN, *wall, "--restart", out=half.folder, ranks=n) for half, n in zip(halves, (2, 3)))
    assert_same_run(same, straight)
    for column in ("heat", "black", "left", "alight", "fuel_given_off", "fuel_burnt", "bonds", "fall"):
        assert other[column] == pytest.approx(straight[column], rel=1e-6), column
    for change in ("bodies.log.burn=null", "bodies.log.burn.patch_size=0.1"):
        assert "bodies.log.burn" in pumice.run(OVEN, *wall, change, "--restart", out=same.folder, status=2).text


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("fire=null", "bodies.log.burn: there is no fire"),
        ("bodies.log.shape={plane: [0, 0, 1]}", "bodies.log.burn: a plane has no end"),
        ("bodies.log.burn.patch_size=1e-6", "give a larger patch_size"),
        ("bodies.log.burn.fuel=x - 0.5", "bodies.log.burn.fuel"),
    ],
)
def test_bad_input_is_refused(pumice, word, message):
    assert message in pumice.run(OVEN, word, status=2).text
