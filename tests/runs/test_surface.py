"""A liquid's mesh, during a run and after it."""

import math
import sys

import numpy as np
import pytest
from conftest import SOURCE

sys.path.insert(0, str(SOURCE / "postproc"))
from pumice import Run  # noqa: E402

RADIUS, CELL = 0.3, 1 / 40
BALL = f"""
define: {{r: sqrt((x - 0.7)^2 + (y - 0.6)^2 + (z - 0.7)^2)}}
gravity: [0, 0, 0]
time: {{steps: 0, dt: 0.01}}
domain: {{upper: [1.2, 1.1, 1.2], cells: [48, 44, 48]}}
liquid:
  fill: r < {RADIUS}
  initial: {{velocity: [0.6 - y, x - 0.7, 2]}}
  surface: {{filters: []}}
output: {{every: 1}}
"""
FILTERS = ["dilate", "erode", "open", "close", "mean", "median", "gaussian", "laplacian", "curvature_flow"]
CENTRE = np.array([0.7, 0.6, 0.7])
POOL = """
time: {steps: 0, dt: 0.01}
domain: {upper: [1, 1, 0.5], cells: [24, 24, 12]}
liquid: {fill: z < 0.27, surface: {}}
output: {every: 1}
"""


def is_closed(mesh):
    """Every edge is used as often one way as the other."""
    starts, ends = mesh.triangles.ravel().astype(np.int64), np.roll(mesh.triangles, 1, axis=1).ravel().astype(np.int64)
    return np.array_equal(np.sort(starts << 32 | ends), np.sort(ends << 32 | starts))


def radius_of(mesh):
    return np.cbrt(3 * mesh.volume / (4 * math.pi))


def remade(pumice, folder, *words, ranks=1):
    pumice.call("surface", folder, *words, "--force", ranks=ranks)
    mesh = Run(folder).liquid_surface()
    assert is_closed(mesh)
    return mesh


@pytest.fixture(scope="module")
def ball(module_pumice):
    """It straddles the tiles along every axis."""
    folder = module_pumice.run(BALL, ranks=3).folder
    return folder, Run(folder).liquid_surface()


def test_a_ball_is_closed_and_carries_its_motion(ball):
    _, mesh = ball
    arm = mesh.points - CENTRE
    assert is_closed(mesh)
    assert radius_of(mesh) == pytest.approx(RADIUS, abs=0.1 * CELL)
    assert np.linalg.norm(arm, axis=1) == pytest.approx(RADIUS, abs=0.4 * CELL)
    assert np.sum(mesh["normal"] * arm, axis=1).mean() > 0.95 * RADIUS
    assert mesh["velocity"] == pytest.approx(np.cross([0, 0, 1], arm) + [0, 0, 2], abs=1.2 * CELL)
    assert np.median(mesh["vorticity"]) == pytest.approx(2, rel=0.25)


@pytest.mark.parametrize("seed", range(3))
def test_any_recipe_gives_the_same_closed_mesh_on_any_ranks(pumice, seed):
    random = np.random.default_rng(seed)
    kinds = random.permutation(FILTERS)
    filters = [
        f"{{type: {kind}, radius: {random.uniform(0.2, 0.6):.2f}, mask: 'sin(9*x) + speed'}}" for kind in kinds[:3]
    ]
    words = [f"filters=[{', '.join(filters)}]", f"refine={2 + seed}", f"adaptivity={0.1 * seed}", "teardrops={}"]
    words += ["ocean={level: 0.25, height: 0.05, period: 0.6, extent: 0.1}"] * (seed == 1)
    splash = ["liquid.fill=sin(17*x)*sin(13*y)*sin(19*z) > 0.2", "liquid.initial.velocity=[z, 0, y]", "time.steps=3"]
    folder = pumice.run(POOL, *splash, "domain={upper: [1.7, 0.9, 0.5], cells: [41, 21, 13]}").folder
    meshes = (remade(pumice, folder, *words, "--frames", "1", ranks=ranks) for ranks in (1, 3))
    one, three = (np.hstack([mesh.points, mesh["velocity"]]) for mesh in meshes)
    assert len(one) > 1000 and np.array_equal(one, three)


@pytest.mark.parametrize(
    ("kind", "cells", "gain"),
    [
        ("dilate", 1.5, 1.5),
        ("erode", 1.5, -1.5),
        ("open", 1.5, 0),
        ("close", 1.5, 0),
        ("median", 0.5, 0),
        ("mean", 0.5, 0),
    ]
    + [(kind, 1.5, math.sqrt(12**2 - 2 * 1.5**2) - 12) for kind in ("gaussian", "laplacian", "curvature_flow")],
)
def test_filters_move_a_ball_as_they_should(module_pumice, ball, kind, cells, gain):
    smooth = "{type: gaussian, radius: 0.6}"
    before = remade(module_pumice, ball[0], f"filters=[{smooth}]")
    after = remade(module_pumice, ball[0], f"filters=[{smooth}, {{type: {kind}, radius: {cells}}}]")
    assert (radius_of(after) - radius_of(before)) / CELL == pytest.approx(gain, abs=0.06)


def test_a_mask_confines_a_filter(module_pumice, ball):
    mesh = remade(module_pumice, ball[0], "filters=[{type: dilate, radius: 2, mask: x > 0.7}]")
    assert [mesh.points[:, 0].min(), mesh.points[:, 0].max()] == pytest.approx([0.4, 1 + 2 * CELL], abs=0.3 * CELL)


def test_closing_fills_a_slit_and_opening_removes_a_sheet(pumice):
    folder = pumice.run(POOL, "liquid.fill=z < 0.25 && abs(x - 0.5) > 1/24 || abs(z - 0.39) < 0.02").folder
    mesh = remade(pumice, folder, "filters=[{type: open, radius: 1}, {type: close, radius: 1.5}]")
    assert mesh.points[:, 2].max() == pytest.approx(0.25, abs=0.01)
    x, y, z = mesh.points.T
    groove = z[(abs(x - 0.5) < 0.1) & (abs(y - 0.5) < 0.4) & (z > 0)]
    assert groove.min() == pytest.approx(0.25 - 1 / 24, abs=0.5 / 24)  # the ball rests on edges of radius 1


def test_teardrops_trail_behind(module_pumice, ball):
    mesh = remade(module_pumice, ball[0], "teardrops={time: 0.04, taper: 1}")
    assert [mesh.points[:, 2].min(), mesh.points[:, 2].max()] == pytest.approx([0.4 - 0.08, 1], abs=0.3 * CELL)


def test_culling_changes_nothing_and_adaptivity_little(module_pumice, ball):
    culled, whole, coarse = (
        remade(module_pumice, ball[0], "filters=[gaussian]", *words)
        for words in (["adaptivity=0"], ["adaptivity=0", "cull=false"], ["adaptivity=0.1"])
    )
    assert culled.volume == pytest.approx(whole.volume, rel=1e-3)
    assert len(coarse.triangles) < len(culled.triangles) / 8
    assert np.linalg.norm(coarse.points - CENTRE, axis=1) == pytest.approx(RADIUS, abs=0.3 * CELL)


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["liquid.surface={refine: 3, radius: 2}"],
        ["domain.cells=[20, 30, 17]"],
        ["liquid.surface.refine=1"],
        ["liquid.flip.per_cell=64"],
    ],
)
def test_a_pool_fills_its_tank_to_the_corners(pumice, words):
    mesh = Run(pumice.run(POOL, *words, ranks=2).folder).liquid_surface()
    voxel = 1 / 24 / (1 if "liquid.surface.refine=1" in words else 2)
    assert is_closed(mesh)
    assert mesh.volume == pytest.approx(0.27, abs=voxel / 4)


def test_in_2d_it_is_a_slab_one_voxel_thick(pumice):
    disc = ["domain={upper: [1, 1], cells: [40, 40]}", "liquid.fill=(x - 0.5)^2 + (y - 0.5)^2 < 0.09"]
    mesh = Run(pumice.run(POOL, *disc, ranks=2).folder).liquid_surface()
    assert is_closed(mesh)
    assert mesh.volume == pytest.approx(math.pi * 0.09 / 80, rel=0.03)


def test_no_liquid_gives_an_empty_mesh(pumice):
    assert not len(Run(pumice.run(POOL, "liquid.fill=0", ranks=2).folder).liquid_surface().triangles)


def test_the_ocean_has_its_height_and_the_patch_its_own_level(pumice):
    ocean = "liquid.surface={adaptivity: 0, ocean: {level: 0.2, height: 0.04, period: 0.55, extent: 1, mask: y > 0.7}}"
    mesh = Run(pumice.run(POOL, ocean, ranks=2).folder).liquid_surface()
    (x, y, z), is_top = mesh.points.T, mesh["normal"][:, 2] > 0.5
    assert is_closed(mesh) and [x.min(), x.max()] == pytest.approx([-1, 2], abs=1e-3)
    sea = z[is_top & (mesh["ocean"] == 1)]
    assert sea.mean() == pytest.approx(0.2, abs=0.002) and 4 * sea.std() == pytest.approx(0.04, rel=0.15)
    assert z[is_top & (mesh["ocean"] == 0)] == pytest.approx(0.27, abs=0.006)
    assert (mesh["ocean"][y > 0.75] == 1).all()


def test_vorticity_is_remembered_and_decays(pumice):
    """Viscosity stops a shear at once, between walls."""
    words = [
        "domain={upper: [1, 1], cells: [16, 16], boundary: {x: periodic, y: noslip}}",
        "liquid.fill=1",
        "gravity=[0, 0]",
    ]
    words += [
        "liquid.initial.velocity=[y, 0]",
        "liquid.kinematic_viscosity=1e3",
        "time={end: 0.4, dt: 0.01}",
        "output.every=0.2",
    ]
    run = Run(pumice.run(POOL, *words, "liquid.vorticity_memory=0.25").folder)
    middles = [np.median(run.particles(frame)["vorticity"]) for frame in range(3)]
    assert middles == pytest.approx(np.exp(-run.times / 0.25), rel=0.01)


def test_earlier_surfaces_are_kept_and_bad_requests_named(pumice):
    folder = pumice.run(POOL).folder
    pumice.call("surface", folder)
    assert "give --force" in pumice.call("surface", folder, "refine=3", status=2)
    assert "did you mean" in pumice.call("surface", folder, "refin=3", "--force", status=2)
    assert (folder / "surfaces" / "surface_00000.hdf").exists()
    assert "without a liquid" in pumice.call("surface", pumice.run(POOL, "liquid=null", "gas={}").folder, status=2)


def test_obj_holds_the_same_mesh(pumice):
    folder = pumice.run(POOL).folder
    pumice.call("export", folder, "--format", "obj")
    rows = [line.split() for line in (folder / "export" / "obj" / "surface_00000.obj").read_text().splitlines()]
    points, faces = (np.array([row[1:] for row in rows if row[0] == word], float) for word in "vf")
    assert np.linalg.det(points[faces.astype(int) - 1]).sum() / 6 == pytest.approx(0.27, abs=0.15 / 24)
