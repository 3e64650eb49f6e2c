"""Meshes as terrain, as concave bodies, as solids in a gas and as sources."""

import numpy as np
import pytest
from mesh_files import channel, cube, lattice, needs_assimp, obj, open_box, prism, save

pytestmark = needs_assimp

G = 9.81
DROP = "time: {end: 1.5, dt: 1/60}\noutput: {every: 0.3, precision: double}\nbodies:\n"


def history(result):
    """Indexed by frame, body, and position (3), orientation (4), velocity (3), spin (3)."""
    return np.array([result.poses(frame) for frame in range(len(result.frames("bodies")))])


@pytest.mark.parametrize("cell", [0.07, 1])
def test_nothing_trips_on_the_inner_edges_of_a_floor(pumice, cell):
    save(pumice, "floor.obj", obj(lattice(lambda x, y: (x, y, 0), np.arange(-1, 7, cell), np.arange(-1, 6, cell))))
    gliding = "friction: 0, velocity: [3, 0.4, 0]"
    states = history(
        pumice.run(
            DROP + f"  box: {{shape: {{box: [0.3, 0.2, 0.2]}}, position: [0, 0, 0.1], {gliding}}}\n"
            f"  ball: {{shape: {{sphere: 0.1}}, position: [0, 1, 0.1], {gliding}}}\n"
            f"  can: {{shape: {{cylinder: [0.15, 0.2]}}, position: [0, 2, 0.1], {gliding}}}\n"
            f"  pill: {{shape: {{capsule: [0.1, 0.2]}}, position: [0, 3, 0.1], rotation: [90, 0, 30], {gliding}}}\n"
            "  floor: {shape: {mesh: floor.obj, holes: keep}, motion: static}\n"
        )
    )[1:, :4]
    assert states[..., 2] == pytest.approx(0.1, abs=2e-4)
    assert np.abs(states[..., 7:10] - [3, 0.4, 0]).max() < 2e-3
    assert np.abs(states[..., 10:]).max() < 0.02


def test_a_slope_of_triangles_has_coulombs_friction(pumice):
    save(pumice, "slope.obj", obj(lattice(lambda x, y: (x, y, 0), np.arange(-1, 6, 0.13), np.arange(-1, 1, 0.13))))
    tilt = np.radians(30)
    states = history(
        pumice.run(
            DROP + "  box: {shape: {box: [0.3, 0.3, 0.1]}, position: [0.025, 0, 0.05*cos(pi/6)], rotation: [0, 30, 0],"
            " friction: 0.3}\n"
            "  ball: {shape: {sphere: 0.1}, position: [0.05, 0.5, 0.1*cos(pi/6)]}\n"
            "  slope: {shape: {mesh: slope.obj, holes: keep}, rotation: [0, 30, 0], motion: static, friction: 0.3}\n"
        )
    )
    speeds = np.linalg.norm(states[-1, :2, 7:10], axis=1)
    assert speeds == pytest.approx(1.5 * G * np.array([np.sin(tilt) - 0.3 * np.cos(tilt), 5 / 7 * np.sin(tilt)]), 0.01)


def test_a_box_stops_at_a_step_and_another_rests_on_a_ridge(pumice):
    outline = [(-2, -1), (6, -1), (6, 0), (5, 1), (4, 0), (3, 0), (3, 0.1), (1, 0.1), (1, 0), (-2, 0)]
    save(pumice, "ground.obj", obj(prism(outline, depth=4)))
    states = history(
        pumice.run(
            DROP + "  a: {shape: {box: [0.6, 0.6, 0.16]}, position: [0, 2, 0.08], rotation: [0, 0, 3], friction: 0,"
            " velocity: [2, 0, 0]}\n"
            "  b: {shape: {box: [0.1, 1, 0.05]}, position: [5, 2, 1.025]}\n"
            "  ground: {shape: {mesh: ground.obj}, motion: static}\n"
        )
    )
    assert states[:, 0, 0].max() < 0.705
    assert states[:, 0, 2] == pytest.approx(0.08, abs=2e-3)
    assert states[1, 1, :3] == pytest.approx([5, 2, 1.025], abs=1e-3)


def test_a_box_slides_off_a_ledge_as_it_does_off_a_block(pumice):
    points, faces = cube()
    save(pumice, "block.obj", obj(([(x - 0.5, y - 0.5, z - 0.5) for x, y, z in points], faces)))
    deck = (
        DROP + "  a: {shape: {box: [0.5, 0.3, 0.1]}, position: [0.47, 0, 0.55], rotation: [0, 0, 20], friction: 0.05,"
        " velocity: [0.5, 0, 0]}\n"
        "  block: {shape: {mesh: block.obj}, motion: static}\n"
    )
    mesh, block = (
        pumice.run(deck, "time={end: 0.7, dt: 1/480}", "output.every=1", f"bodies.block.shape={shape}").poses()[0]
        for shape in ("{mesh: block.obj}", "{box: [1, 1, 1]}")
    )
    assert block[2] < 0.3
    assert mesh[:7] == pytest.approx(block[:7], abs=0.005)


def test_a_sheet_stops_bullets_from_both_sides(pumice):
    save(pumice, "sheet.obj", obj(lattice(lambda y, z: (0, y, z), np.arange(-3, 3, 0.2), np.arange(-3, 3, 0.2))))
    bullets = 'repeat: [2, 1, 1], velocity: ["300*(1-2*i)", 0, 0], rotation: [10, 20, 30]'
    states = history(
        pumice.run(
            DROP + f'  a: {{shape: {{box: [0.1, 0.1, 0.1]}}, position: ["14*i-7", i, 0], {bullets}}}\n'
            f'  b: {{shape: {{sphere: 0.05}}, position: ["14*i-7", i, 1], {bullets}}}\n'
            "  sheet: {shape: {mesh: sheet.obj, holes: keep}, motion: static}\n",
            "time.end=0.1",
        )
    )
    assert list(np.sign(states[-1, :4, 0])) == [-1, 1, -1, 1]


def test_glancing_blows_rebound_from_triangles_as_from_a_plane(pumice):
    save(pumice, "floor.obj", obj(lattice(lambda x, y: (x, y, 0), np.arange(-1, 6, 0.05), np.arange(-1, 3, 0.05))))
    thrown = 'repeat: [4, 1, 1], velocity: [20, 0, "-4-3*i"], friction: 0, restitution: 0.5'
    result = pumice.run(
        DROP + f'  a: {{shape: {{sphere: 0.1}}, position: [0, 0.3*i, "0.4+0.03*i"], {thrown}}}\n'
        f'  b: {{shape: {{box: [0.2, 0.2, 0.2]}}, position: [0, 1.3+0.3*i, "0.4+0.03*i"], {thrown}}}\n'
        "  floor: {shape: {mesh: floor.obj, holes: keep}, motion: static}\n",
        "time.end=0.15",
        "gravity=[0, 0, 0]",
    )
    rebounds = np.array([[20, 0, (4 + 3 * i) / 2] for i in range(4)] * 2)
    assert result.poses()[:8, 7:10] == pytest.approx(rebounds, abs=0.05)
    assert result["penetration"].max() < 2e-3


def hills(x, y):
    return 0.15 * (x * x + y * y) + 0.08 * np.sin(5 * x) * np.cos(4 * y + x)


def test_bodies_tumble_over_hills_without_sinking(pumice):
    save(pumice, "hills.obj", obj(lattice(lambda x, y: (x, y, hills(x, y)), *[np.linspace(-3, 3, 61)] * 2)))
    save(pumice, "u.obj", obj(channel()))
    shapes = ["box: [0.3, 0.2, 0.1]", "sphere: 0.1", "cylinder: [0.15, 0.1]", "mesh: u.obj, scale: 0.1"]
    deck = DROP + "".join(
        f'  b{n}: {{shape: {{{shape}}}, repeat: [3, 1, 1], position: ["0.7*i-0.7", {0.6 * n - 0.9}, 1.2],'
        ' rotation: ["40*i+10", "70*i", 20]}\n'
        for n, shape in enumerate(shapes)
    )
    result = pumice.run(deck + "  ground: {shape: {mesh: hills.obj, holes: keep}, motion: static}\n")
    x, y, z = result.poses()[:12, :3].T
    assert np.all((z - hills(x, y) > 0.02) & (z - hills(x, y) < 0.35))
    assert result["penetration"].max() < 2e-3
    assert np.diff(result["rigid_energy"]).max() < 1e-3 * result["rigid_energy"][0]


def test_concave_bodies_hold_and_hook_each_other_on_any_rank_count(pumice):
    """A ball lies in a U's notch, and a U hangs upside down over the side of an open box."""
    save(pumice, "u.obj", obj(channel()))
    save(pumice, "box.obj", obj(open_box()))
    deck = (
        DROP + "  ball: {shape: {sphere: 0.2}, position: [1.5, 0.5, 2]}\n"
        "  hook: {shape: {mesh: u.obj, scale: [0.1, 0.5, -0.5]}, position: [4.85, 0.5, 2.6]}\n"
        "  tray: {shape: {mesh: u.obj}}\n"
        "  box: {shape: {mesh: box.obj, scale: 2, thickness: 0.08}, position: [5, 0, 0], motion: static}\n"
        "  ground: {shape: {plane: [0, 0, 1]}}\n"
    )
    result = pumice.run(deck)
    last = result.poses()
    assert last[0, 2] == pytest.approx(1.2, abs=2e-3)
    assert last[1, 2] == pytest.approx(2.04 + 0.5 - 0.45, abs=0.01)
    assert np.array_equal(pumice.run(deck, "time.end=0.6", ranks=3).poses(), result.poses(2))


def test_concave_bodies_that_land_flat_gain_no_spin(pumice):
    """By symmetry: a U on its back, one on its tips, and one on the tips of a fourth."""
    save(pumice, "u.obj", obj(channel()))
    shape = "shape: {mesh: u.obj, scale: 0.1}"
    result = pumice.run(
        DROP + f"  a: {{{shape}, repeat: [2, 1, 1], position: [0, i, 0.4 + 0.2*i], rotation: [180*i, 0, 0]}}\n"
        f"  b: {{{shape}, repeat: [2, 1, 1], position: [0, 2, 0.4*i]}}\n"
        "  ground: {shape: {plane: [0, 0, 1]}}\n",
        "time={end: 0.4, dt: 1/120}",
        "probes.spin={body: a, value: abs(wx) + abs(wy) + abs(wz), reduce: max}",
        "probes.stacked={body: b, value: abs(wx) + abs(wy) + abs(wz), reduce: max}",
    )
    assert max(result["spin"].max(), result["stacked"].max()) < 0.05
    assert result.poses()[:4, :2] == pytest.approx(result.poses(0)[:4, :2], abs=1e-4)


def test_bodies_that_start_inside_a_static_mesh_are_reported_and_led_out(pumice):
    save(pumice, "u.obj", obj(channel()))
    save(pumice, "rock.obj", obj(cube()))
    result = pumice.run(
        DROP + "  deep: {shape: {box: [0.2, 0.2, 0.2]}, position: [1, 1, 0.15]}\n"
        "  ball: {shape: {sphere: 0.1}, position: [2, 2, 0.35]}\n"
        "  u: {shape: {mesh: u.obj, scale: 0.1}, position: [2, 1, 0.25]}\n"
        "  rock: {shape: {mesh: rock.obj, scale: [4, 4, 0.5]}, motion: static}\n",
        "time.end=2",
    )
    assert "overlap" in result.text
    assert result.poses()[:3, 2] == pytest.approx([0.6, 0.6, 0.59], abs=1e-3)


GAS = (
    "time: {steps: 1, dt: 0.05}\ndomain: {upper: [1, 1, 1], cells: [24, 24, 24]}\ngas: {}\n"
    "probes: {left: {value: 1, reduce: integral}}\n"
)
ASKEW = "position: [0.2, 0.25, 0.35], rotation: [10, 20, 30]"


def test_a_mesh_is_a_solid_and_a_source_of_its_volume(pumice):
    save(pumice, "u.obj", obj(channel()))
    shape, volume = "shape: {mesh: u.obj, scale: [0.2, 0.4, 0.2]}", 5 * 0.2 * 0.4 * 0.2
    solid = pumice.run(GAS + f"bodies: {{u: {{{shape}, {ASKEW}, motion: static}}}}", ranks=2)
    assert 1 - solid["left"][-1] == pytest.approx(volume, 0.03)
    source = pumice.run(GAS + f"sources: {{u: {{{shape}, {ASKEW}, add: {{smoke: 20}}}}}}")
    assert source["smoke_mass"][-1] == pytest.approx(volume, 2e-3)


def test_a_sheet_is_a_source_only_with_a_thickness(pumice):
    points, faces = cube()
    save(pumice, "sheet.obj", obj((points, faces[:1])))
    deck = GAS + f"sources: {{a: {{shape: {{mesh: sheet.obj, scale: 0.3}}, {ASKEW}, add: {{smoke: 20}}}}}}"
    assert "thickness" in pumice.run(deck, status=2).text
    half = 0.02
    steiner = 2 * half * 0.3**2 + np.pi * half**2 / 2 * 4 * 0.3 + 4 / 3 * np.pi * half**3
    assert pumice.run(deck, f"sources.a.shape.thickness={2 * half}")["smoke_mass"][-1] == pytest.approx(steiner, 5e-3)


WAVY_SHEET = lattice(lambda y, z: (0.5 + 0.1 * np.sin(6 * y + 3 * z), y, z), *[np.linspace(-0.1, 1.1, 9)] * 2)
FIN = [(0.6, 0.1), (0.52, 0.1), (0.46, 1.1), (0.45, 1.1), (0.51, 0.1), (0.3, 0.1)]
FINNED_BLOCK = prism([(-1, -2), (2, -2), *FIN], depth=2)


@pytest.mark.parametrize(("mesh", "y"), [(WAVY_SHEET, 0), (FINNED_BLOCK, -0.5)], ids=["sheet", "fin"])
def test_no_smoke_passes_a_thin_wall(pumice, mesh, y):
    save(pumice, "sheet.obj", obj(mesh))
    result = pumice.run(
        GAS + "bodies: {wall: {shape: {mesh: sheet.obj}, motion: static}}",
        "time.steps=12",
        f"bodies.wall.position=[0, {y}, 0]",
        "domain.cells=[16,16,16]",
        "gas.initial={smoke: x < 0.3, velocity: ['2*(z-0.5)', 0, '-2*(x-0.5)']}",
        "probes.beyond={value: smoke, reduce: max, where: x > 0.65}",
        "probes.near={value: smoke, reduce: max, where: x > 0.4}",
    )
    assert ("thin sheet" in result.text) == (mesh is WAVY_SHEET)
    assert result["near"][-1] > 0.1
    assert result["beyond"][-1] == 0
