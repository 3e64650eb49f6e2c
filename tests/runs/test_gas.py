"""Smoke on the grid and on particles: forces, sources, faces, solids and steps, against known answers."""

import math

import numpy as np
import pytest

METHODS = {
    "maccormack": [],
    "semi_lagrangian": ["gas.advection=semi_lagrangian"],
    "reflection": ["gas.reflection=true"],
    "weno5": ["gas.advection=weno5"],
    "flip": ["gas.method=flip"],
    "apic": ["gas.method=flip", "gas.flip={ratio: 0, affine: true, kernel: quadratic}"],
}
each_family = pytest.mark.parametrize("method", ["maccormack", "weno5", "flip"])
FRAMES = "output={every: 100, precision: double}"

PLUME = """
gravity: [0, 0, -4]
time: {steps: 12, dt: 0.05}
domain: {upper: [1, 1, 1], cells: [13, 15, 17]}
pressure: {tolerance: 1e-11}
gas: {buoyancy: {smoke_weight: -1}}
sources:
  vent: {shape: {sphere: 0.15}, position: [0.5, 0.5, 0.2], set: {smoke: 1}}
bodies:
  ball: {shape: {sphere: 0.15}, position: [0.5, 0.5, 0.55], motion: static}
"""
PERIODIC = """
time: {end: 1, dt: 0.05}
domain: {upper: [1, 1], cells: [16, 16], boundary: {all: periodic}}
gas: {}
probes: {u: {value: u, reduce: mean}, v: {value: v, reduce: mean}}
"""
EVERYTHING = [
    "domain.boundary={x: periodic, zhi: open, ylo: {type: inflow, velocity: [0.1, z*t, 0], temperature: 2}}",
    "gas.vorticity_confinement=0.5",
    "gas.kinematic_viscosity=0.01",
    "gas.diffusivity={temperature: 0.05}",
    "bodies.fan={shape: {box: [0.5, 0.02, 0.2]}, position: [.5, .4, .8], rotation: [0, 0, 90*t], motion: prescribed}",
]


@pytest.mark.parametrize("extras", [[], EVERYTHING], ids=["plume", "everything"])
@pytest.mark.parametrize("method", METHODS)
def test_the_rank_count_changes_nothing(pumice, method, extras):
    one, *others = (pumice.run(PLUME, *METHODS[method], *extras, FRAMES, ranks=ranks) for ranks in (1, 2, 3))
    assert one["max_speed"][-1] > 0.3
    assert one["divergence"][1:].max() < 1e-9
    assert -1e-9 <= one.field("smoke").min() < one.field("smoke").max() <= 1 + 1e-9
    for other in others:
        for name in ("velocity", "smoke", "temperature", "pressure", "solid"):
            np.testing.assert_allclose(other.field(name), one.field(name), rtol=0, atol=1e-8, err_msg=name)
        for name in set(one.columns()) - {"divergence", "pressure_iterations"}:
            np.testing.assert_allclose(other[name], one[name], rtol=1e-8, atol=1e-12, err_msg=name)


@pytest.mark.parametrize(("cells", "ranks"), [("[8, 8, 8]", 8), ("[5, 6, 7]", 3), ("[41, 1, 6]", 3)])
@each_family
def test_awkward_layouts(pumice, method, cells, ranks):
    one, many = (pumice.run(PLUME, *METHODS[method], f"domain.cells={cells}", ranks=n) for n in (1, ranks))
    assert one["kinetic_energy"][-1] > 0
    assert many["kinetic_energy"][-1] == pytest.approx(one["kinetic_energy"][-1], rel=1e-8)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
@each_family
def test_a_scaled_and_shifted_scene_is_the_same_flow(pumice, method, scale):
    def energy(size, origin):
        at = f"[{origin + size / 2}, {origin + size / 2}, {origin}"
        return pumice.run(
            PLUME,
            *METHODS[method],
            f"gravity=[0, 0, {-4 * size}]",
            f"domain.lower=[{origin}, {origin}, {origin}]",
            f"domain.upper=[{origin + size}, {origin + size}, {origin + size}]",
            f"sources.vent={{shape: {{sphere: {0.15 * size}}}, position: {at} + {0.2 * size}], set: {{smoke: 1}}}}",
            f"bodies.ball={{shape: {{sphere: {0.15 * size}}}, position: {at} + {0.55 * size}], motion: static}}",
        )["kinetic_energy"][-1]

    assert energy(scale, 1e4 * scale) == pytest.approx(scale**5 * energy(1, 0), rel=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_buoyancy_and_a_force_accelerate_a_periodic_box(pumice, method):
    gas = ["gas.ambient_temperature=300", "gas.initial={smoke: 2, temperature: 310}", "gas.force=[2*t, 0]"]
    buoyancy = "gas.buoyancy={smoke_weight: 0.01, thermal_expansion: 0.005}"
    result = pumice.run(PERIODIC, *gas, buoyancy, *METHODS[method], ranks=2)
    assert result["u"][-1] == pytest.approx(1)
    assert result["v"][-1] == pytest.approx((0.01 * 2 - 0.005 * 10) * -9.81)


@pytest.mark.parametrize("viscosity", [0, 1])
@each_family
def test_heavy_smoke_rests_on_hydrostatic_pressure(pumice, method, viscosity):
    words = ["domain.boundary={yhi: open}", "gas={density: 2, initial: {smoke: 1}, buoyancy: {smoke_weight: 0.5}}"]
    words.append(f"gas.kinematic_viscosity={viscosity}")
    result = pumice.run(PERIODIC, *words, *METHODS[method], "probes.p={value: p, at: [0.3, 0.25]}", ranks=3)
    np.testing.assert_allclose(result["p"], 2 * 0.5 * 9.81 * 0.75, rtol=1e-5)
    assert result["max_speed"].max() < 1e-5


def test_confinement_spins_a_vortex_up_by_its_vorticity(pumice):
    """For omega = exp(-r^2/s^2), N points inward, so the force is epsilon h omega along the flow."""
    result = pumice.run(
        PERIODIC,
        "domain={lower: [-1, -1], upper: [1, 1], cells: [128, 128]}",
        "time={steps: 1, dt: 1e-4}",
        "gas={vorticity_confinement: 20, initial: {vorticity: exp(-(x^2 + y^2)/0.04)}}",
        "probes={swirl: {value: v, at: [0.2, 0]}}",
        ranks=3,
    )
    assert result["swirl"][0] == pytest.approx(0.04 * (1 - math.exp(-1)) / (2 * 0.2), rel=0.005)
    assert np.diff(result["swirl"])[0] / 1e-4 == pytest.approx(20 * (2 / 128) * math.exp(-1), rel=0.01)


@pytest.mark.parametrize("radius", [0.2, 0.02])
@pytest.mark.parametrize("dt", [0.25, 0.02])
def test_a_source_emits_by_its_volume_whatever_the_step(pumice, radius, dt):
    shape = f"shape: {{sphere: {radius}}}, position: [0.52, 0.41, 0.5]"
    sources = (
        f"sources={{a: {{{shape}, set: {{smoke: 3}}}}, b: {{{shape}, add: {{temperature: 5}}, during: [0.1, 0.4]}}}}"
    )
    heat = "probes.heat={value: temperature, reduce: integral}"
    result = pumice.run(PLUME, "gas={}", "bodies=null", f"time={{end: 0.5, dt: {dt}}}", sources, heat, ranks=2)
    volume = 4 / 3 * math.pi * radius**3
    assert result["smoke_mass"][-1] == pytest.approx(3 * volume, rel=0.02)
    assert result["heat"][-1] == pytest.approx(5 * 0.3 * volume, rel=0.02)


TUNNEL = """
time: {end: 0.5, cfl: 0.8}
domain:
  upper: [1, 0.5]
  cells: [64, 32]
  boundary: {xlo: {type: inflow, velocity: [1, 0], smoke: 2}, xhi: open}
gas: {}
"""


@pytest.mark.parametrize("method", METHODS)
def test_smoke_comes_in_and_goes_out_with_the_flow(pumice, method):
    result = pumice.run(TUNNEL, *METHODS[method], "time.end=2", ranks=2)
    front = np.interp(0.5, result["time"], result["smoke_mass"]) / (2 * 0.5)
    assert front == pytest.approx(0.5, abs=1 / 64)
    assert result["smoke_mass"][-1] == pytest.approx(2 * 0.5, rel=1e-3)
    np.testing.assert_allclose(result["max_speed"], 1, rtol=1e-4)
    np.testing.assert_allclose(result["dt"][1:-2], 0.8 / 64, rtol=1e-4)


@each_family
def test_air_is_drawn_in_at_an_open_face_by_bernoulli(pumice, method):
    suction = "domain.boundary={xlo: open, xhi: {type: inflow, velocity: [2, 0]}}"
    result = pumice.run(TUNNEL, suction, *METHODS[method], "probes.p={value: p, at: [0.5, 0.25]}")
    assert result["p"][-1] == pytest.approx(-1.2 * 2**2 / 2, rel=0.01)


@each_family
def test_steps_of_ten_cells_carry_smoke_the_right_distance(pumice, method):
    gas = "gas={initial: {velocity: [1, 0], smoke: exp(-((x - 0.3)/0.08)^2)}}"
    words = [gas, *METHODS[method], "domain.cells=[100, 4]", "time={steps: 4, dt: 0.103}"]
    result = pumice.run(PERIODIC, *words, "probes.moment={value: smoke*x, reduce: integral}", ranks=3)
    assert result["moment"][-1] / result["smoke_mass"][-1] == pytest.approx(0.3 + 4 * 0.103, abs=1e-3)


@pytest.mark.parametrize(
    "driver",
    [
        "sources.vent.during=[0.37, 5]",
        "sources.vent={shape: {sphere: 0.15}, position: [0.5, 0.5, 0.2], add: {smoke: 50}}",
        "gas={force: [20*z*sin(pi*t)^2, 0, 0]}",
        "domain.boundary={zhi: open, zlo: {type: inflow, velocity: [0, 0, sin(pi*t)^2]}}",
    ],
)
def test_an_adaptive_step_is_safe_from_rest(pumice, driver):
    """The speed at a step's end, over its length, is the CFL number that the step reached."""
    result = pumice.run(PLUME, "time={end: 1, cfl: 1}", "bodies=null", driver)
    assert result["max_speed"].max() > 0.5
    assert (result["max_speed"] * result["dt"] * 13).max() <= 1.05


def test_adaptive_steps_land_on_frames(pumice):
    result = pumice.run(PLUME, "time={end: 1, cfl: 0.7}", "output={every: 0.3}", ranks=2)
    assert {0.3, 0.6, 0.9, 1} <= set(result["time"])
    assert len(result.frames("grid")) == 5


CYLINDER = """
time: {steps: 1, dt: 1e-4}
domain: {lower: [-4, -4], upper: [4, 4], cells: [256, 256]}
gas: {density: 2}
bodies:
  disc: {shape: {sphere: 0.4}, position: [0.011 + 1.5*t^2, 0.007], motion: prescribed}
probes:
  push: {body: disc, value: fx}
  area: {value: 1, reduce: integral}
"""


@pytest.mark.parametrize("method", ["maccormack", "weno5"])
def test_an_accelerating_disc_carries_its_added_mass(pumice, method):
    """The walls add about 2 (R/4)^2 = 2% to the density * area of an unbounded fluid."""
    result = pumice.run(CYLINDER, *METHODS[method], ranks=3)
    area = math.pi * 0.4**2
    assert 64 - result["area"][0] == pytest.approx(area, rel=0.01)
    assert result["push"][-1] == pytest.approx(-2 * area * 3 * 1.02, rel=0.02)


@each_family
def test_a_moving_body_leaves_uniform_smoke_uniform(pumice, method):
    words = ["domain.cells=[64, 64]", "time={steps: 20, dt: 0.05}", "gas.initial.smoke=1", *METHODS[method]]
    probes = "probes={least: {value: smoke, reduce: min}, inside: {value: smoke, at: [2, 0]}}"
    body = "bodies.disc={shape: {sphere: 0.6}, position: [4*t - 2, 0], motion: prescribed}"
    result = pumice.run(CYLINDER, *words, probes, body, ranks=2)
    assert result["least"].min() > 1 - 1e-6
    assert result["inside"][-1] == 0
    assert result.summary["warnings"] == []


@pytest.mark.parametrize("angle", [0, 20])
@pytest.mark.parametrize("method", ["maccormack", "weno5", "flip", "apic"])
def test_a_wall_thinner_than_a_cell_seals(pumice, method, angle):
    wall = f"{{shape: {{box: [0.004, 3]}}, position: [0.51, 0.5], rotation: {angle}, motion: static}}"
    beyond = f"(x - 0.51)*cos({angle}*pi/180) + (y - 0.5)*sin({angle}*pi/180) > 0.06"
    result = pumice.run(
        PERIODIC,
        "domain={upper: [1, 1], cells: [24, 24]}",
        "pressure.tolerance=1e-11",
        "gas={buoyancy: {smoke_weight: -1}, kinematic_viscosity: 1e-4, diffusivity: {smoke: 1e-3}}",
        *METHODS[method],
        f"bodies.wall={wall}",
        "sources.vent={shape: {sphere: 0.12}, position: [0.3, 0.2], set: {smoke: 1}}",
        f"probes={{leak: {{value: abs(smoke) + abs(u) + abs(v), reduce: max, where: {beyond}}}}}",
        ranks=3,
    )
    assert result["max_speed"].max() > 0.5
    assert result["leak"].max() < 1e-8


def test_squeezing_a_sealed_box_warns(pumice):
    piston = "bodies.disc={shape: {plane: [1, 0]}, position: [t - 3.9, 0], motion: prescribed}"
    result = pumice.run(CYLINDER, piston, "domain.cells=[32, 32]", "time={end: 1, dt: 0.1}", "probes=null")
    assert "sealed region" in result.summary["warnings"][0]


def test_particles_stay_out_of_solids_and_keep_their_number(pumice):
    result = pumice.run(PLUME, "gas.method=flip", "time.steps=60", FRAMES, ranks=3)
    points = result.dataset("particles", "VTKHDF/Points")
    ids = result.dataset("particles", "VTKHDF/PointData/id")
    sag = 3 * (1 / 13) ** 2 / (8 * 0.15)  # of a trilinear surface inside a sphere's
    assert np.linalg.norm(points - [0.5, 0.5, 0.55], axis=1).min() > 0.15 - sag
    assert len(np.unique(ids)) == len(ids) == result["particles"][-1]
    assert result["particles"][-1] == pytest.approx(8 * 13 * 15 * 17, rel=0.05)


@pytest.mark.parametrize(
    "options",
    ["-pressure_pc_type hypre", "-pressure_ksp_type fcg", "-pressure_ksp_type cg -pressure_pc_type jacobi"],
)
def test_petsc_solvers_give_the_same_flow(pumice, options):
    if "hypre" in options and "refuses" in pumice.execute(
        "sh", "-c", '"$0" check "$1" -pressure_pc_type hypre; true', pumice.program, pumice.write("deck.yaml", PLUME)
    ):
        pytest.skip("this PETSc has no hypre")
    ours, theirs = pumice.run(PLUME), pumice.run(PLUME, *options.split(), ranks=2)
    np.testing.assert_allclose(theirs["kinetic_energy"], ours["kinetic_energy"], rtol=1e-8)
    assert theirs.summary["warnings"] == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["pressure.max_iterations=2"], "DIVERGED_ITS after 2 iterations"),
        (["-pressure_ksp_type", "preonly", "-pressure_pc_type", "jacobi"], "it stopped after 1 iterations"),
        (["gas.force=[sqrt(0.2 - t), 0, 0]"], "is not a number at t = 0.225"),
        (["gas.force=[1e9*y, 0, 0]"], "over 1000 cells a step"),
    ],
)
def test_a_failure_stops_every_rank_with_its_cause(pumice, words, cause):
    result = pumice.run(PLUME, *words, ranks=3, status=1)
    assert result.text.count(cause) == 1
    assert result.summary["status"] == "failed"


def test_bad_petsc_options_are_named(pumice):
    leaky = {"ASAN_OPTIONS": "detect_leaks=0"}  # PETSc leaves its option parser without freeing it
    assert "hipre" in pumice.run(PLUME, "-pressure_pc_type", "hipre", ranks=2, status=2, env=leaky).text
    assert "-presure_pc_type had no effect" in pumice.run(PLUME, "-presure_pc_type", "hypre").text


@each_family
def test_a_wind_blows_on_through_open_faces(pumice, method):
    words = ["domain.boundary.all=open", "gas.initial.velocity=[1, -0.5]", "probes.p={value: abs(p), reduce: max}"]
    result = pumice.run(PERIODIC, *words, *METHODS[method], ranks=2)
    assert (result["u"][-1], result["v"][-1], result["p"][-1]) == pytest.approx((1, -0.5, 0), abs=1e-9)


def test_adaptive_steps_follow_what_changes_in_still_gas(pumice):
    still = ["time={end: 0.5}", "domain={upper: [1, 1], cells: [40, 40]}"]
    pulse = "sources.a={shape: {box: [0.2, 0.2]}, position: [0.5, 0.5], add: {smoke: sin(4*pi*t)^2}}"
    assert pumice.run(PERIODIC, *still, pulse)["smoke_mass"][-1] == pytest.approx(0.2**2 * 0.25)
    pen = "sources.a={shape: {box: [0.1, 0.1]}, position: [0.1 + 1.6*t, 0.5], set: {smoke: 1}}"
    trail = pumice.run(PERIODIC, *still, pen, "time.dt_max=1", ranks=2)["smoke_mass"][-1]
    assert trail == pytest.approx(0.1 * 0.9, abs=0.1 * 2 / 40)
    drag = "gas={advection: central, initial: {velocity: [0.01, 0]}, force: [-10*u, 0]}"
    assert pumice.run(PERIODIC, "time={end: 0.5}", drag)["u"][-1] == pytest.approx(0.01 * math.exp(-5), rel=1e-3)


def test_what_is_cut_off_at_a_periodic_face_warns(pumice):
    body = "bodies.a={shape: {sphere: 0.2}, position: [1, 0.5], motion: static}"
    source = "sources.a={shape: {sphere: 0.2}, position: [0.5, 0], set: {smoke: 1}}"
    warnings = pumice.run(PERIODIC, body, source, "time.steps=1", ranks=3).summary["warnings"]
    assert [("periodic face" in warning) for warning in warnings] == [True, True]
    assert not pumice.run(PERIODIC, body, "bodies.a.shape={box: [9, 0.2]}", "time.steps=1").summary["warnings"]


@pytest.mark.parametrize("viscosity", [0, 1e-5])
def test_heavy_gas_buoys_a_body_by_archimedes(pumice, viscosity):
    result = pumice.run(
        CYLINDER,
        "domain={upper: [1, 1], cells: [48, 48]}",
        f"gas={{density: 2, force: [0, -3], kinematic_viscosity: {viscosity}}}",
        "bodies.disc={shape: {box: [0.3, 0.2]}, position: [0.51, 0.47], motion: static}",
        "probes={lift: {body: disc, value: fy}, level: {value: p, reduce: mean}}",
        "time={steps: 3, dt: 0.01}",
        ranks=2,
    )
    # The grid rounds each corner by less than a cell. Viscous gas sees steps, which may move each side by half a cell.
    area_error = (0.3 + 0.2) / 48 if viscosity else 4 / 48**2
    assert result["lift"][-1] == pytest.approx(2 * 3 * 0.3 * 0.2, abs=2 * 3 * area_error)
    assert abs(result["level"][-1]) < 1e-12


def test_a_jet_through_a_sliver_warns(pumice):
    """A piston drives a room's gas through a slit a tenth of a cell wide."""
    piston = "bodies.piston={shape: {plane: [1, 0]}, position: [0.1 + t, 0], motion: prescribed}"
    wall = "bodies.wall={shape: {box: [0.3, 2]}, repeat: [1, 2], position: [0.7, (2 + 0.1/16)*(j - 0.5) + 0.5]}"
    words = ["domain.boundary={xhi: open}", "time={steps: 1, dt: 1e-4}", piston, wall, "bodies.wall.motion=static"]
    result = pumice.run(PERIODIC, *words, ranks=2)
    assert result["max_speed"][-1] == pytest.approx(16 / 0.1, rel=0.05)
    assert "narrower than a cell" in result.summary["warnings"][0]
