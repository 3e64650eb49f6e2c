"""Debris against mechanics. Two plates part along x without gravity, and shed it from the square metre between them."""

import re

import h5py
import numpy as np
import pytest

PLATES = """
time: {end: 1, dt: 0.1}
gravity: [0, 0, 0]
bodies:
  plates: {shape: {box: [0.1, 1, 1]}, repeat: [2, 1, 1], position: ["0.1*i - 0.05", 0, 2], velocity: ["2*i - 1", 0, 0]}
debris: {from: [plates], per_area: 500, scatter: 0, drag: 0}
output: {every: 0.1, precision: double, views: [debris]}
"""
WALL = """
time: {end: 0.6, dt: 1/60}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  wall: {shape: {box: [0.2, 1, 1]}, position: [0, 0, 0.5], fracture: {pieces: 12}, glue: {strength: 1e5, to: [ground]}}
  ball: {shape: {sphere: 0.2}, position: [-1.2, 0, 0.6], velocity: [8, 0, 0], density: 7800}
debris:
  from: [wall]
  life: [0.3, 2]
  turbulence: {strength: 5}
  clumping: {strength: 5}
  copies: {count: 2}
output: {every: 0.3, precision: double, views: [debris]}
"""
FALLING = "debris.gravity=[0, 0, -10]"


def chips(result, frame=-1):
    """A frame's arrays, in order of id."""
    with h5py.File(result.frames("debris")[frame]) as file:
        arrays = {name: array[...] for name, array in file["VTKHDF/PointData"].items()}
        arrays["position"] = file["VTKHDF/Points"][...]
    return {name: array[np.argsort(arrays["id"])] for name, array in arrays.items()}


def assert_uniform(values):
    """On [0, 1], by Kolmogorov's test at the level 0.001."""
    assert np.abs(np.sort(values) - np.linspace(0, 1, len(values))).max() < 1.95 / np.sqrt(len(values))


def test_a_crack_sheds_by_its_area_with_its_sides_velocity(pumice):
    result = pumice.run(PLATES, "debris.per_area=4000.5", "debris.life=[0.2, 0.6]", "debris.radius=[0.001, 0.004]")
    born, later = chips(result, 1), chips(result, 2)
    assert result["debris"][0] == 0 and result["debris"][1] == len(set(born["id"])) in (4000, 4001)
    assert_uniform((born["velocity"][:, 0] + 1) / 2)
    assert born["position"][:, 0] == pytest.approx(0.1 * born["velocity"][:, 0], abs=1e-12)
    assert_uniform(born["position"][:, 1] + 0.5)
    assert_uniform(born["position"][:, 2] - 1.5)
    assert_uniform((1 - (0.001 / born["radius"]) ** 2) / (1 - 1 / 16))
    assert_uniform(2 * np.arccos(np.sum(born["orientation"] * later["orientation"], axis=1)) / (20 * 0.1))
    assert later["age"] == pytest.approx(0.1)
    assert result["debris"][3:] / 4000 == pytest.approx([1, 0.75, 0.5, 0.25, 0, 0, 0, 0], abs=0.03)


@pytest.mark.parametrize(("glue", "count"), [("null", 500), ("{strength: 1, to: [ground]}", 600)])
def test_the_ground_makes_a_crack_only_with_glue(pumice, glue, count):
    ground = "bodies.ground={shape: {plane: [0, 0, 1]}, position: [0, 0, 1.5]}"
    words = [ground, f"bodies.plates.glue={glue}"]
    report = pumice.call("check", pumice.write("deck.yaml", PLATES), *words, "bodies.plates.velocity=null")
    assert int(re.search(r"# debris: about (\d+)", report)[1]) == count


def test_bodies_that_move_together_shed_nothing(pumice):
    assert not pumice.run(PLATES, "bodies.plates.velocity=[3, 1, 0]", "gravity=[0, 0, -10]")["debris"].any()


@pytest.mark.parametrize("dt", [0.1, 0.004])
def test_stokes_drag_is_exact_at_any_step(pumice, dt):
    result = pumice.run(PLATES, FALLING, f"time.dt={dt}", "debris.drag=2e-4/radius^2", "debris.opening=0.195")
    first, last = chips(result, 1), chips(result, 3)
    tau = first["radius"][:, None] ** 2 / 2e-4
    terminal = tau * [0, 0, -10]
    excess = first["velocity"] - terminal
    assert last["velocity"] == pytest.approx(terminal + excess * np.exp(-0.2 / tau), abs=1e-12)
    way = 0.2 * terminal - excess * tau * np.expm1(-0.2 / tau)
    assert last["position"] == pytest.approx(first["position"] + way, abs=1e-12)


def test_the_default_drag_is_that_of_stone_in_air_whatever_the_constants(pumice):
    words = [FALLING, "debris.drag=null", "debris.scatter=null", "constants={speed: 1, radius: 1}"]
    last = chips(pumice.run(PLATES, *words, "debris.radius=[1e-4, 4e-4]", "time.end=10", "output.every=10"))
    radius, speed = last["radius"], -last["velocity"][:, 2]
    drag = 6 * np.pi * 1.8e-5 * radius * speed + 0.44 * 1.2 * np.pi * radius**2 * speed**2 / 2
    assert drag == pytest.approx(10 * 2000 * 4 / 3 * np.pi * radius**3, rel=0.02)


def test_debris_takes_the_velocity_of_the_gas_that_it_falls_through(pumice):
    faces = "{all: periodic, zlo: open, zhi: open}"
    domain = f"domain={{lower: [-4, -1, 0], upper: [4, 1, 1], cells: [12, 4, 8], boundary: {faces}}}"
    gas = "gas={initial: {velocity: [2*z, 0, 0]}}"
    result = pumice.run(PLATES, FALLING, domain, gas, "debris.drag=3", ranks=3)
    first, last = chips(result, 7), chips(result, 8)
    height = first["position"][:, 2]
    inside, above = (height > 1 / 16) & (height < 15 / 16), height > 1
    wind = np.where(above, 0, 2 * height)
    expected = wind + (first["velocity"][:, 0] - wind) * np.exp(-0.3)
    assert inside.sum() > 100 and above.sum() > 100
    assert last["velocity"][inside | above, 0] == pytest.approx(expected[inside | above], abs=1e-5)


SQUARE = "v -9 -9 0\nv 9 -9 0\nv 9 9 0\nv -9 9 0\nf 1 2 3\nf 1 3 4\n"
FLOORS = {
    "wall": "domain={lower: [-9, -9, 0], upper: [9, 9, 9], cells: [4, 4, 4]}",
    "box": "bodies.floor={shape: {box: [1e-3, 18, 18]}, rotation: [0, 90, 0], position: [0, 0, -5e-4], motion: static}",
    "cylinder": "bodies.floor={shape: {cylinder: [9, 2]}, position: [0, 0, -1], density: 1}",
    "hull": "bodies.floor={shape: {hull: [[-9, -9, 0], [30, -9, 0], [-9, 30, 0], [0, 0, -1]]}, motion: static}",
    "mesh": "bodies.floor={shape: {mesh: square.obj}, motion: static}",
}


@pytest.mark.parametrize("floor", FLOORS)
def test_a_bounce_keeps_the_square_of_the_restitution_of_the_energy(pumice, floor):
    pumice.write("square.obj", SQUARE)
    result = pumice.run(PLATES, FALLING, FLOORS[floor], "debris.restitution=0.5", "debris.friction=0")
    first, last = chips(result, 1), chips(result)
    energy = [10 * (at["position"][:, 2] - at["radius"]) + at["velocity"][:, 2] ** 2 / 2 for at in (first, last)]
    assert energy[1] == pytest.approx(energy[0] / 4, rel=1e-5)
    assert last["velocity"][:, 0] == pytest.approx(first["velocity"][:, 0], abs=1e-3 if floor == "mesh" else 1e-9)


def test_a_bounce_on_a_ball_keeps_the_angular_momentum_about_its_centre(pumice):
    ball = "bodies.ball={shape: {sphere: 1}, position: [0, 3, 2], motion: static}"
    words = ["bodies.plates.velocity=[20*(2*i - 1), 10, 0]", "debris.restitution=1", "debris.friction=0"]
    result = pumice.run(PLATES, ball, *words, "debris.per_area=3000", "bodies.plates.position=[0.1*i - 0.05, -3, 2]")
    first, last = chips(result, 1), chips(result)
    moments = [np.cross(at["position"] - [0, 3, 2], at["velocity"]) for at in (first, last)]
    assert np.sum(last["velocity"][:, 1] < 0) > 50
    assert np.abs(moments[1] - moments[0]).max() < 1e-9
    assert np.linalg.norm(last["velocity"], axis=1) == pytest.approx(np.linalg.norm(first["velocity"], axis=1))


@pytest.mark.parametrize("slope", [4, 8])
def test_debris_slides_only_where_the_slope_is_steeper_than_its_friction(pumice, slope):
    floor = "bodies.floor={shape: {plane: [0, 0, 1]}}"
    result = pumice.run(PLATES, floor, f"debris.gravity=[0, {slope}, -10]", "time.end=4", "output.every=1")
    first, last = chips(result, 3), chips(result)
    assert last["position"][:, 2] == pytest.approx(last["radius"], abs=1e-12)
    gain = last["velocity"][:, 1] - first["velocity"][:, 1]
    if slope > 6:
        assert gain == pytest.approx(slope - 6, abs=0.01)
    else:
        assert not last["velocity"].any() and np.array_equal(first["orientation"], last["orientation"])


def test_a_blade_wakes_debris_and_friction_stops_it_again(pumice):
    """The blade sweeps by at 3 m/s and halts. What it pushes then slides on by v^2 / (2 mu g)."""
    floor = "bodies.floor={shape: {plane: [0, 0, 1]}}"
    blade = 'bodies.blade={shape: {box: [9, 0.2, 1]}, position: [0, "3*min(t, 4) - 10.1", 0], motion: prescribed}'
    result = pumice.run(PLATES, FALLING, floor, blade, "debris.restitution=0", "time.end=5", "output.every=1", ranks=2)
    assert not chips(result, 2)["velocity"].any()
    last = chips(result)
    assert last["position"][:, 1] - last["radius"] == pytest.approx(2 + 9 / 12, abs=1e-6)


def test_turbulence_has_its_strength(pumice):
    result = pumice.run(
        PLATES, "debris.per_area=5000", "debris.turbulence={strength: 0.02, size: 0.05}", "time.end=0.2"
    )
    acceleration = (chips(result)["velocity"] - chips(result, 1)["velocity"]) / 0.1
    assert np.sqrt(np.mean(np.sum(acceleration**2, axis=1))) == pytest.approx(0.02, rel=0.03)


def test_clumping_is_a_spring_to_the_middle_that_keeps_the_momentum(pumice):
    result = pumice.run(PLATES, "debris.clumping={strength: 100, size: 1000}", "time.end=0.2", ranks=2)
    first, last = chips(result, 1), chips(result)
    pull = 100 / 1000 * (first["position"].mean(axis=0) - first["position"])
    assert (last["velocity"] - first["velocity"]) / 0.1 == pytest.approx(pull, abs=1e-6)


def test_copies_surround_their_particle_and_lie_on_the_ground_with_it(pumice):
    words = [FALLING, "bodies.floor={shape: {plane: [0, 0, 1]}}", "debris.per_area=1", "time.end=3", "output.every=3"]
    alone = chips(pumice.run(PLATES, *words))
    result = pumice.run(PLATES, *words, "debris.copies={count: 50, spread: 0.2}")
    group = chips(result)
    assert result["debris"][-1] == 1 and len(set(group["id"])) == 50 and alone["id"][0] in group["id"]
    assert 0.15 < np.linalg.norm((group["position"] - alone["position"])[:, :2], axis=1).max() < 0.2
    assert group["position"][:, 2] == pytest.approx(group["radius"])


def test_debris_has_the_same_bits_on_any_ranks_and_after_a_restart(pumice):
    whole = pumice.run(WALL)
    half = pumice.run(WALL, "time.end=0.3", "checkpoint={every: 1}", ranks=3)
    resumed = pumice.run(WALL, "--restart", out=half.folder, ranks=2)
    one, other = chips(whole), chips(resumed)
    assert not whole["debris"][whole["time"] < 0.1].any() and whole["debris"][-1] > 500
    assert np.array_equal(whole["debris"], resumed["debris"])
    assert all(np.array_equal(one[name], other[name]) for name in one)
    assert (whole.folder / "debris.hdf.series").exists()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("debris.from=[plate]", "did you mean plates"),
        ("debris.radius=[0.2, 0.1]", "[LEAST, GREATEST]"),
        ("debris.per_area=1e15", "ask for fewer"),
    ],
)
def test_bad_debris_is_refused(pumice, override, message):
    assert message in pumice.run(PLATES, override, status=2).text
