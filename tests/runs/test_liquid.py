"""The liquid's physics, against exact solutions."""

import math
import sys

import numpy as np
import pytest
from conftest import SOURCE
from mesh_files import cube, obj
from restarts import assert_same_run

sys.path.insert(0, str(SOURCE / "postproc"))
from pumice import Run, Study  # noqa: E402
from pumice.verification import liquids, published  # noqa: E402
from pumice.verification.measure import decay_rate, period  # noqa: E402

G = 9.81
DECKS = SOURCE / "inputs" / "verification"
TANK = """
constants: {n: 20}
time: {end: 1, cfl: 1, dt_max: 0.0125}
domain: {upper: [1, 1], cells: [n, n]}
liquid: {fill: y < 0.43}
"""
CUBE = TANK.replace("[1, 1]", "[1, 1, 1]").replace("[n, n]", "[n, n, n]").replace("y <", "z <")


@pytest.mark.parametrize(
    ("deck", "body"),
    [
        (TANK, "{shape: {sphere: 0.21}, position: [0.51, 0.35], motion: static}"),
        (TANK, "{shape: {sphere: 0.21}, position: [0.51, 0.53], motion: static}"),
        (TANK, "{shape: {plane: [-1, 2]}, position: [0.51, 0.35]}"),
        (CUBE, "{shape: {sphere: 0.21}, position: [0.5, 0.47, 0.35], motion: static}"),
    ],
)
def test_a_lake_stays_at_rest_on_any_shore(pumice, deck, body):
    """A fall of one cell would give 1 m/s."""
    place = "[0.1, 0.2]" if deck is TANK else "[0.1, 0.1, 0.2]"
    result = pumice.run(deck, f"bodies.shore={body}", f"probes.bed={{value: p, at: {place}}}", "time.end=0.5", ranks=2)
    assert result["max_speed"].max() < 0.03
    assert result["bed"] == pytest.approx(1000 * G * 0.23, rel=0.01)


@pytest.mark.parametrize(("flip", "ranks"), [("{ratio: 1}", 1), ("{ratio: 0, affine: true}", 3)])
def test_a_wave_keeps_its_period_and_amplitude(pumice, flip, ranks):
    result = pumice.run(
        DECKS / "standing_wave.yaml", "constants.n=48", "time.end=2", f"liquid.flip={flip}", ranks=ranks
    )
    assert period(result["time"], result["mode"]) == pytest.approx(2 * math.pi / liquids.WAVE_FREQUENCY, rel=0.005)
    assert abs(result["mode"][result["time"] > 1.5]).max() == pytest.approx(0.01, rel=0.05)


def test_viscosity_damps_a_wave_as_lamb_found(pumice):
    result = pumice.run(DECKS / "standing_wave.yaml", "constants.n=64", "liquid.kinematic_viscosity=0.005")
    assert decay_rate(result["time"], result["mode"]) == pytest.approx(liquids.wave_decay(0.005), rel=0.05)


@pytest.mark.parametrize(
    ("floor", "words"),
    [(0, ["domain.boundary.ylo=noslip"]), (0.113, ["bodies.floor={shape: {plane: [0, 1]}, position: [0, 0.113]}"])],
)
def test_a_film_runs_down_a_slope_as_nusselt_found(pumice, floor, words):
    """The step is 8 times the explicit limit. The floor bears the film's weight."""
    flow = ["gravity=[1, -9]", "domain.boundary.x=periodic", "liquid.kinematic_viscosity=0.4", "time.end=2"]
    probes = ["probes.flux={value: liquid*u, reduce: integral}"] + ["probes.drag={body: floor, value: fx}"] * bool(
        floor
    )
    result = pumice.run(TANK, "liquid.fill=y < 0.6", *flow, *words, *probes, ranks=2)
    assert result["flux"][-1] == pytest.approx((0.6 - floor) ** 3 / (3 * 0.4), rel=0.02)
    assert not floor or result["drag"][-1] == pytest.approx(1000 * (0.6 - floor), rel=0.03)


def test_viscosity_does_not_brake_a_spinning_drop(pumice):
    """Were each component diffused alone, it would stop within a few steps."""
    drop = ["liquid.fill=(x - 0.5)^2 + (y - 0.5)^2 < 0.1", "liquid.initial.velocity=[0.5 - y, x - 0.5]"]
    result = pumice.run(TANK, *drop, "gravity=[0, 0]", "liquid.kinematic_viscosity=1", "time.end=0.3", "constants.n=40")
    assert result["kinetic_energy"][-1] == pytest.approx(1000 * math.pi * 0.1**2 / 4, rel=0.03)


def test_a_drop_has_rayleighs_period_and_laplaces_pressure(pumice):
    result = pumice.run(DECKS / "oscillating_drop.yaml", "constants.n=16", "time.end=0.011", ranks=2)
    assert period(result["time"], result["mode"]) == pytest.approx(liquids.DROP_PERIOD, rel=0.02)
    assert result["centre"].mean() == pytest.approx(liquids.DROP_PRESSURE, rel=0.01)
    assert result["max_speed"].max() < 2 * 0.05 * 0.001 * 2 * math.pi / liquids.DROP_PERIOD


def test_tension_quickens_a_wave(pumice):
    """Here it gives half of the restoring force."""
    words = ["constants.n=48", "liquid.surface_tension=1000", "time={end: 1.3, cfl: 1}"]
    result = pumice.run(DECKS / "standing_wave.yaml", *words)
    frequency = liquids.WAVE_FREQUENCY * math.sqrt(1 + math.pi**2 / G)
    assert period(result["time"], result["mode"]) == pytest.approx(2 * math.pi / frequency, rel=0.02)


def test_a_column_collapses_as_martin_and_moyce_measured(pumice):
    run = Run(pumice.run(DECKS / "martin_moyce.yaml", "constants.n=16").folder)
    times, fronts = np.array(list(published.COLUMN_FRONT.items())).T
    assert liquids.front(run, times) == pytest.approx(fronts, rel=0.08)


def test_a_long_slosh_keeps_its_volume_and_its_iterations(pumice):
    dam = ["liquid.fill=x < 0.4 && y < 0.6"]
    coarse = pumice.run(TANK, *dam, "constants.n=32", "time.end=15")
    fine = pumice.run(TANK, *dam, "constants.n=256", "time.end=0.1")
    assert coarse["liquid_volume"] == pytest.approx(0.24, rel=0.02)
    assert fine["pressure_iterations"].max() <= coarse["pressure_iterations"].max() + 3


def test_it_falls_from_a_ceiling_unless_walls_may_pull(pumice):
    words = ["liquid.fill=y > 0.7", "time={end: 0.25, dt: 0.0025}", "probes.moment={value: liquid*y, reduce: integral}"]
    free, held = pumice.run(TANK, *words), pumice.run(TANK, *words, "liquid.leaves_walls=false")
    assert 0.85 - free["moment"][-1] / free["liquid_volume"][-1] == pytest.approx(G * 0.25**2 / 2, rel=0.05)
    assert held["moment"][-1] / held["liquid_volume"][-1] == pytest.approx(0.85, abs=0.005)


@pytest.mark.parametrize(
    "wall",
    ["{position: [0.52, 0.5], rotation: 20, motion: static}", "{position: [0.62 - 0.2*t, 0.5], motion: prescribed}"],
)
def test_a_wall_a_tenth_of_a_cell_thick_holds_it(pumice, wall):
    words = [f"bodies.wall={wall}", "bodies.wall.shape={box: [0.005, 2]}", "liquid.fill=x < 0.3 && y < 0.7"]
    run = Run(pumice.run(TANK, *words, "output={every: 1}", ranks=3).folder)
    x, y, _ = run.particles()["position"].T
    assert (x < (0.52 - (y - 0.5) * math.tan(math.radians(20)) if "static" in wall else 0.42) + 0.05).all()
    assert run.particles()["volume"].sum() == pytest.approx(0.21, rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_shaken_box_with_thin_walls_loses_nothing(pumice, seed):
    thickness, rate, tilt = np.random.default_rng(seed).uniform([0.002, 2, 0], [0.03, 4, 40])
    c, s = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    words = [f"define.shift=0.05*sin({rate}*t)^2", "liquid.fill=(x - 0.45)^2 + (y - 0.45)^2 < 0.03", "time.end=4"]
    for n, (x, y) in enumerate([(c, s), (-s, c), (-c, -s), (s, -c)]):
        place = f"position: [{0.45 + 0.25 * x} + 2*shift, {0.45 + 0.25 * y} + shift], rotation: {tilt + 90 * n}"
        words.append(f"bodies.wall{n}={{shape: {{box: [{thickness}, 0.55]}}, {place}, motion: prescribed}}")
    run = Run(pumice.run(TANK, *words, "output={every: 4}", ranks=1 + seed).folder)
    x, y = (run.particles()["position"][:, :2] - 0.45 - 0.05 * math.sin(4 * rate) ** 2 * np.array([2, 1])).T
    assert np.maximum(abs(c * x + s * y), abs(c * y - s * x)).max() < 0.25 + 0.05
    assert run.diagnostics["particles"][-1] == run.diagnostics["particles"][0]


def test_a_stream_carries_a_wave_unchanged(pumice):
    words = ["domain.boundary.x=periodic", "liquid.fill=y < 0.43 + 0.002*cos(2*pi*x)", "time={end: 5, cfl: 1}"]
    result = pumice.run(TANK, *words, "liquid.initial.velocity=[2, 0]", "probes.up={value: abs(v)*liquid, reduce: max}")
    assert result["up"].max() < 1.3 * 0.002 * math.sqrt(2 * math.pi * G)


def test_a_lake_rests_under_slanting_gravity(pumice):
    result = pumice.run(TANK, "gravity=[3, -9]", "liquid.fill=y < 0.5 + (x - 0.5)/3", "time.end=3", ranks=2)
    assert result["max_speed"].max() < 0.03


def test_a_puddle_under_a_cell_deep_keeps_its_volume(pumice):
    result = pumice.run(
        TANK, "domain={upper: [4, 0.5], cells: [80, 10]}", "liquid.fill=x < 0.3 && y < 0.4", "time.end=4"
    )
    assert result["liquid_volume"][-1] == pytest.approx(0.12, rel=0.01) and not result.summary["warnings"]


def test_a_mesh_that_intersects_itself_is_one_solid(pumice):
    """Two boxes overlap in one file, and wall the tank off."""
    unit, faces = cube()
    points = np.vstack([np.multiply(unit, [0.15, 1.6, 3]) + corner for corner in ([0.45, -1, -1], [0.5, 0.4, -1])])
    pumice.write("dam.obj", obj((points, faces + [np.add(face, 8) for face in faces])))
    words = ["bodies.dam={shape: {mesh: dam.obj}, motion: static}", "liquid.fill=x < 0.25 && z < 0.8", "constants.n=16"]
    beyond = "probes.beyond={value: liquid, reduce: integral, where: x > 0.66}"
    result = pumice.run(CUBE, *words, beyond, "time.end=0.6")
    assert not result["beyond"].any()
    assert result["liquid_volume"][-1] == pytest.approx(0.2, rel=0.02)


def test_a_submerged_body_feels_archimedes_force_and_its_added_mass(pumice):
    ball = ["bodies.ball={shape: {sphere: 0.12}, position: [0.5, 0.5, 0.42], density: 100}", "liquid.fill=z < 0.9"]
    words = [
        *ball,
        "constants.n=40",
        "time={steps: 3, dt: 0.002}",
        "probes={rise: {body: ball, value: w}, lift: {body: ball, value: fz}}",
    ]
    held, free = pumice.run(CUBE, *words, "bodies.ball.motion=static"), pumice.run(CUBE, *words, ranks=3)
    assert held["lift"][-1] == pytest.approx(1000 * G * 4 / 3 * math.pi * 0.12**3, rel=0.03)
    assert free["rise"][-1] == pytest.approx(G * 0.9 / (0.1 + 0.5) * 0.006, rel=0.08)


def test_a_stream_sweeps_a_floating_body_away_and_a_heavy_one_sinks(pumice):
    """The stream's added mass alone gives the raft about half of its speed, and drag cannot give it more than all."""
    raft = "bodies.raft={shape: {box: [0.3, 0.3, 0.2]}, position: [0.4, 0.5, 0.43], density: 500}"
    channel = ["domain={upper: [2, 1, 0.75], cells: [32, 16, 12], boundary: {x: periodic}}", raft]
    probes = "probes={drift: {body: raft, value: u}, z: {body: raft, value: z}}"
    swept = pumice.run(CUBE, *channel, probes, "liquid.initial.velocity=[1, 0, 0]", "time.end=1.2", ranks=2)
    sunk = pumice.run(CUBE, *channel, probes, "bodies.raft.density=2500", ranks=3)
    assert 0.4 < swept["drift"][-1] < 1.1
    assert sunk["z"][-1] == pytest.approx(0.1, abs=0.1 / 16)


@pytest.mark.parametrize("density", [300, 700])
def test_a_slab_floats_at_archimedes_level(pumice, density):
    draught = 0.2 * density / 1000
    slab = (
        f"bodies.slab={{shape: {{box: [0.5, 0.5, 0.2]}}, position: [0.5, 0.5, {0.53 - draught}], density: {density}}}"
    )
    result = pumice.run(
        CUBE, slab, "probes={z: {body: slab, value: z}, lift: {body: slab, value: fz}}", "constants.n=16"
    )
    assert result["z"].mean() == pytest.approx(0.53 - draught, abs=0.1 / 16) and np.ptp(result["z"]) < 0.2 / 16
    assert result["lift"][1:] == pytest.approx(density * 0.05 * G, rel=0.02)


@pytest.mark.parametrize("floor", [0, 0.1])
def test_a_box_on_the_floor_feels_its_lift(pumice, floor):
    """No cell of liquid lies under it."""
    box = f"bodies.box={{shape: {{box: [0.3, 0.3, 0.3]}}, position: [0.5, 0.5, {floor + 0.15}], density: 3000}}"
    words = [box, "liquid.fill=z < 0.7", "constants.n=16", "time.end=0.8"]
    words += ["probes={z: {body: box, value: z}, lift: {body: box, value: fz}}"]
    words += [f"bodies.ground={{shape: {{plane: [0, 0, 1]}}, position: [0, 0, {floor}]}}"] * bool(floor)
    heavy, light = pumice.run(CUBE, *words, ranks=3), pumice.run(CUBE, *words, "bodies.box.density=400")
    assert heavy["lift"][-1] == pytest.approx(1000 * G * 0.3**3, abs=1000 * G * 0.3**2 * 0.5 / 16)
    assert light["z"][-1] > floor + 0.3


@pytest.mark.parametrize(("dt", "ranks"), [(0.002, 1), (0.02, 3)])
def test_an_emitter_gives_speed_times_area_and_a_drain_takes_it(pumice, dt, ranks):
    jet = "{shape: {sphere: 0.1}, position: [0.3, 0.5, 0.7], rotation: [0, 90, 0], velocity: [2, 0, 0]}"
    words = [
        f"liquid={{emitters: {{jet: {jet}}}, drains: {{pit: {{shape: {{plane: [0, 0, 1]}}, position: [0, 0, 0.2]}}}}}}"
    ]
    words.append("liquid.emitters.jet.during=[0.05, 0.35]")
    result = pumice.run(CUBE, *words, f"time={{end: 0.7, dt: {dt}}}", "constants.n=16", ranks=ranks)
    assert result["liquid_emitted"][-1] == pytest.approx(math.pi * 0.1**2 * 2 * 0.3, rel=0.02)
    assert result["liquid_drained"][-1] == pytest.approx(result["liquid_emitted"][-1])
    assert not result.summary["warnings"]


def test_an_emitter_under_water_raises_the_level(pumice):
    jet = "liquid.emitters.jet={shape: {box: [0.1, 0.2]}, position: [0, 0.2], velocity: [0.5, 0]}"
    result = pumice.run(TANK, jet, "constants.n=32")
    assert result["liquid_volume"][-1] == pytest.approx(0.43 + 0.2 * 0.5, rel=0.02)


def test_an_inlet_drives_a_full_pipe_and_overfills_a_sealed_one(pumice):
    inlet = "liquid={fill: 1, emitters: {inlet: {shape: {box: [0.2, 2]}, position: [0, 0.5], velocity: [0.5, 0]}}}"
    words = [inlet, "gravity=[0, 0]", "probes.flow={value: u, reduce: mean, where: x > 0.3}"]
    pipe, sealed = pumice.run(TANK, *words, "domain.boundary.xhi=open", ranks=2), pumice.run(TANK, *words)
    assert pipe["flow"][1:].mean() == pytest.approx(0.5, rel=0.03)
    assert not pipe.summary["warnings"] and "give it an opening" in sealed.text


EVERYTHING = """
time: {end: 0.24, dt: 0.01}
domain: {upper: [1.5, 0.75, 1], cells: [18, 9, 12], boundary: {zhi: open, ylo: noslip}}
pressure: {tolerance: 1e-12}
gas: {initial: {temperature: 900}, kinematic_viscosity: 1e-4}
liquid:
  fill: x < 0.5 && z < 0.61
  kinematic_viscosity: 1e-3
  surface_tension: 1
  emitters: {jet: {shape: {sphere: 0.1}, position: [1.2, 0.4, 0.8 - t], velocity: [-3, 0, 0]}}
  drains: {pit: {shape: {sphere: 0.1}, position: [0.6, 0.1, 0]}}
  surface: {}
  whitewater: {emission: {speed: [0, 1], aeration: [0, 5], aeration_rate: 3000}, ripples: {}, volumes: {}}
bodies: {ball: {shape: {sphere: 0.15}, position: [0.63, 0.41, 0.2], density: 600}}
output: {every: 0.12, precision: double}
checkpoint: {}
"""


@pytest.mark.parametrize(("word", "ranks"), [("gas.method=flip", 1), ("gas.advection=weno5", 2), ("seed=1", 3)])
def test_a_restart_changes_nothing(pumice, word, ranks):
    straight, first = (
        pumice.run(EVERYTHING, word, ranks=ranks),
        pumice.run(EVERYTHING, word, "time.end=0.12", ranks=ranks),
    )
    assert_same_run(pumice.run(EVERYTHING, word, "--restart", out=first.folder, ranks=ranks), straight)


def test_ranks_change_nothing_even_at_a_restart(pumice):
    alone, first = pumice.run(EVERYTHING), pumice.run(EVERYTHING, "time.end=0.12", ranks=3)
    shared = pumice.run(EVERYTHING, "--restart", out=first.folder, ranks=2)
    for name in ("kinetic_energy", "liquid_volume", "liquid_boiled", "liquid_drained", "particles", "spray", "foam"):
        assert shared[name] == pytest.approx(alone[name], rel=1e-5), name
        assert alone[name][-1] > 0, name


def test_ranks_share_the_liquid_and_not_the_air(pumice):
    """Even blocks would be cut across the long axis, and leave all of it to the first rank."""
    words = ["domain={upper: [4, 1], cells: [64, 16]}", "liquid.fill=x < 1 && y < 0.9", "time={steps: 2, dt: 0.001}"]
    result = pumice.run(TANK, *words, "liquid.flip.per_cell=36", "output={every: 1}", ranks=2)
    counts = result.dataset("particles", "VTKHDF/NumberOfPoints")
    assert counts.max() < 0.6 * counts.sum()


def test_studies_take_a_liquid(pumice):
    deck, short = DECKS / "standing_wave.yaml", "time.end=1.2"
    pumice.call("converge", deck, short, "--cells", "16,32", "--out", "levels", ranks=2)
    pumice.call("sweep", deck, short, "constants.n=24", "liquid.flip.ratio=0,1", "--out", "ratios")
    exact = 0.01 * math.cos(1.2 * liquids.WAVE_FREQUENCY)
    assert Study(pumice.folder / "levels").table["mode"][-1] == pytest.approx(exact, rel=0.02)
    pic, flip = Study(pumice.folder / "ratios").table["mode"]
    assert pic < 0.9 * flip


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("domain.boundary.xlo={type: inflow, velocity: [1, 0]}", "liquid.emitters"),
        ("gas={method: flip, flip: {seeding: sources}}", "not supported together with a liquid"),
        ("gas.scalars.steam={}", "the liquid writes a field of this name"),
        ("liquid.whitewater.volumes={}", "there is no gas to carry them"),
        ("liquid.whitewater.emission.speed=[2, 1]", "the second must be the larger"),
        ("liquid.drains.a={shape: {sphere: 1}, during: [2, 1]}", "it does not stop after it starts"),
        ("liquid.surface.filters=[{type: laplacian, radius: 9}]", "smooth with gaussian"),
        ("liquid.surface.ocean={level: 2}", "floor and ceiling"),
    ],
)
def test_bad_liquids_are_refused(pumice, word, message):
    assert pumice.run(TANK, word, status=2, ranks=2).text.count(message) == 1
