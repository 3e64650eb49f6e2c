"""`pumice render`. ParaView starts twice: for a run, and for a sweep with a member of each kind."""

import json
import math
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from conftest import SOURCE, needs_paraview
from pictures import (
    GLOWING,
    PARTING,
    POOL,
    assert_shows_debris,
    assert_shows_glow,
    assert_shows_pool,
    height,
    is_red,
    is_smoke,
    pixels,
)
from studies import run_together

sys.path[:0] = [str(SOURCE / "postproc"), str(SOURCE / "src/insitu")]
from pumice.footage import Footage  # noqa: E402
from pumice.render import film, render, sheet  # noqa: E402
from pumice.render.gas import read_gas  # noqa: E402
from pumice.render.survey import survey  # noqa: E402
from pumice.writing import Refusal  # noqa: E402
from pumice_insitu import glow  # noqa: E402
from pumice_insitu.camera import Camera  # noqa: E402
from pumice_insitu.settings import Settings  # noqa: E402

pytestmark = [needs_paraview, pytest.mark.skipif(not shutil.which("Xvfb"), reason="no Xvfb")]

# Seen from -y: a ball rises on the left at a steady speed, and a cloud stands on the right.
SCENE = """
gravity: [0, 0, 0]
time: {end: 0.2, dt: 0.1}
domain: {upper: [2, 1, 1], cells: [16, 8, 8]}
gas: {initial: {smoke: "x > 1 && x < 1.75 && abs(y - 0.5) < 0.25 && abs(z - 0.5) < 0.25"}}
bodies:
  ball: {shape: {sphere: 0.15}, position: [0.3, 0.5, 0.3], velocity: [0, 0, 2]}
output: {every: 0.1}
"""
WIDTH, HEIGHT = 161, 121  # odd, which a film's sides cannot be
LOOK = [f"width={WIDTH}", f"height={HEIGHT}", "azimuth=-90", "elevation=0"]

FLAT = {"domain": {"upper": [1, 1], "cells": [40, 40]}, "bodies": None, "gravity": [0, 0]}
MEMBERS = {
    "thick": {"bodies": None},
    "thin": {"bodies": None, "gas": {"initial": {"smoke": "0.03*(x > 1 && x < 1.75 && abs(z - 0.5) < 0.25)"}}},
    "debris": PARTING,
    "fire": GLOWING,
    "pool": POOL,
    "flat": {**FLAT, "gas": {"initial": {"smoke": "(y < 0.5)*(x < 0.75)"}}},
    "$no_frames{": {"output": None},
}


@pytest.fixture(scope="module")
def run(module_pumice):
    return module_pumice.run(SCENE, ranks=2, out=module_pumice.folder / "-a: %d $(run)").folder


@pytest.fixture(scope="module")
def rendered(module_pumice, run):
    text = module_pumice.call("render", run, *LOOK)
    assert text.startswith("Wrote 3 pictures") or not shutil.which("ffmpeg")
    return [pixels(path) for path in sorted(run.glob("render/*.png"))]


@pytest.fixture(scope="module")
def members(module_pumice):
    return run_together(module_pumice, {name: (SCENE, sections) for name, sections in MEMBERS.items()})


@pytest.fixture(scope="module")
def tiles(module_pumice, members):
    text = module_pumice.call("render", "study", *LOOK, "--frames", "::2")
    assert text.count("warning") == 1 and "has no frames" in text
    whole = pixels(module_pumice.folder / "study/render/sheet.png")
    across, down = WIDTH + sheet.GAP, HEIGHT + sheet.GAP + sheet.HEADING
    assert whole.shape[:2] == (len(MEMBERS) * down, sheet.GAP + 2 * across)
    blocks = whole[:, sheet.GAP :].reshape(len(MEMBERS), down, 2, across, 3)[::-1].swapaxes(1, 2)
    assert all((block[0, -sheet.HEADING :] > 128).any() for block in blocks), "each member should have its label"
    return dict(zip(MEMBERS, blocks[:, :, sheet.GAP : sheet.GAP + HEIGHT, :WIDTH]))


def test_a_still_camera_sees_the_whole_of_a_run(rendered):
    """The ball rises by 4/3 of its radius from each frame to the next."""
    assert [picture.shape for picture in rendered] == [(HEIGHT, WIDTH, 3)] * 3
    balls = [is_red(picture) for picture in rendered]
    radius = math.sqrt(balls[1].sum() / math.pi)
    assert radius > 10 and np.diff([height(ball) for ball in balls]) == pytest.approx(4 / 3 * radius, rel=0.06)
    for ball, picture in zip(balls, rendered):
        assert not (ball[[0, -1]].any() or ball[:, [0, -1]].any() or is_smoke(picture)[:, -1].any())


def test_smoke_is_lit_from_above(rendered):
    cloud = rendered[0][:-20, WIDTH * 3 // 4].min(axis=1)
    rows = np.flatnonzero(cloud > 50)
    assert len(rows) > 30 and cloud[rows[-8]] > cloud[rows[8]] + 15


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="no ffmpeg")
def test_the_film_has_every_picture_in_real_time(pumice, run, rendered):
    words = ["ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", run / "render/film.mp4"]
    (stream,) = json.loads(pumice.execute(*words))["streams"]
    assert (stream["nb_read_frames"], stream["r_frame_rate"], stream["pix_fmt"]) == ("3", "10/1", "yuv420p")
    with pytest.raises(OSError, match="ffmpeg could not make"):
        film.write_film([run / "deck.yaml"], 24, pumice.folder / "film.mp4")
    assert not list(pumice.folder.glob("film*"))


def test_members_of_a_sheet_share_their_scale(tiles):
    assert is_smoke(tiles["thick"][1]).sum() > 1000 > 10 * is_smoke(tiles["thin"][1]).sum()
    assert (tiles["thin"][1][HEIGHT // 2, WIDTH // 2] > 50).all()


def test_a_sheet_too_large_to_open_is_refused(module_pumice, members):
    with pytest.raises(Refusal, match="choose fewer --frames"):
        render(module_pumice.folder / "study", ["width=8000"])


def test_debris_shows_between_bodies_without_a_gas(tiles):
    assert_shows_debris(tiles["debris"][1])


def test_fire_glows_without_smoke(tiles):
    assert_shows_glow(tiles["fire"][1])


def test_a_liquid_shows_by_its_mesh(tiles):
    assert_shows_pool(tiles["pool"][0])


def test_the_glow_has_a_black_bodys_hue():
    """Daylight is white. Far below it Wien's law holds: each colour falls as exp(-c2 / (wavelength T))."""
    assert glow.hue(6500) == pytest.approx([1, 1, 1])
    change = np.exp(-1.438777e-2 * (1 / 550e-9 - 1 / 610e-9) * (1 / 1000 - 1 / 2000))
    assert glow.hue(1000)[1] / glow.hue(2000)[1] == pytest.approx(change, rel=1e-4)


def test_a_2d_run_is_a_map_of_its_domain(tiles):
    white = is_smoke(tiles["flat"][0][:, : WIDTH * 4 // 5])  # left of the colour bar
    assert white.sum(axis=1).max() / white.sum(axis=0).max() == pytest.approx(1.5, rel=0.04)


def test_the_camera_fits_any_subject():
    random = np.random.default_rng(1)
    for _ in range(200):
        points = random.normal(size=(20, 3)) * 10 ** random.uniform(-2, 2, 3) + random.normal(size=3) * 100
        look = Settings(azimuth=random.uniform(-180, 180), elevation=random.uniform(-89, 89))
        look = replace(look, width=random.integers(100, 2000))
        camera = Camera(look, np.array([points.min(axis=0), points.max(axis=0)]), points)
        x, y, depth = ((points - camera.position) @ np.array([camera.right, camera.up, -camera.back]).T).T
        on_screen = np.array([x * look.height / look.width, y]) / depth / math.tan(math.radians(camera.view_angle / 2))
        assert np.abs(on_screen).max() < 0.881 and depth.max() < 3.001 * depth.min()
        assert np.ptp(on_screen, axis=1).max() > 2 * 0.879 or depth.max() > 2.999 * depth.min()


@pytest.mark.parametrize("pixel", [0.001, 0.03])
def test_debris_covers_as_much_of_the_picture_at_any_size(pixel):
    """By Cauchy's theorem a convex body's mean outline is a quarter of its area, here an octahedron's."""
    from pumice_insitu import debris, stage
    from vtkmodules.util.numpy_support import vtk_to_numpy

    count, radius, random = 20_000, 0.01, np.random.default_rng(1)
    turns = random.normal(size=(count, 4))
    data = stage.polygons(random.normal(size=(count, 3)), np.zeros((0, 3)))
    stage.add_array(data, "orientation", turns / np.linalg.norm(turns, axis=1, keepdims=True))
    stage.add_array(data, "radius", np.full(count, radius))
    stage.add_array(data, "id", np.arange(count) + 2**60)
    mesh = debris.Debris(data).lit(None, np.array([0, 0, 1]), pixel)
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    corners = vtk_to_numpy(mesh.GetPoints().GetData())[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    covered = np.maximum(normals[:, 2], 0).sum() / 2
    face = np.linalg.norm(np.cross([-1, 0.8, 0], [-1, 0, 0.6])) / 2 * radius**2
    assert covered == pytest.approx(count * 8 * face / 4, rel=0.01)


def test_a_stray_body_and_a_dense_cell_do_not_set_the_view(pumice):
    """The spike has a twentieth of the smoke's mass."""
    bullet = "bodies.bullet={shape: {sphere: 0.01}, position: [0.3, 0.1, 0.9], velocity: [-1000, 0, 0]}"
    smoke = "gas.initial.smoke='(x > 1 && z < 0.5)*(1 + 11*(x > 1.875 && y < 0.125 && z < 0.125))'"
    seen = survey([Footage(pumice.run(SCENE, bullet, smoke, "domain.boundary.all=open").folder)], "", np.nan, np.nan)
    assert (seen.field, seen.low) == ("smoke", 0) and seen.high == pytest.approx(1, abs=0.01)
    assert seen.subject[:, 0].min() == pytest.approx(0.15, abs=0.01)


def test_the_view_holds_all_that_a_grid_has_followed_and_the_bodies_beside_it(pumice):
    far = "sources.far={shape: {box: [0.5, 0.5, 0.5]}, position: [7, 0.5, 7], set: {smoke: 1}, during: [0.15, 1]}"
    domain = "domain={lower: [-8, 0, -8], upper: [8, 1, 8], cells: [64, 4, 64], follow: {margin: 2}}"
    run = pumice.run(SCENE, domain, far, "bodies.ball.position=[-5, 0.5, 0]", "output.geometry=once")
    seen = survey([Footage(run.folder)], "", np.nan, np.nan)
    ends = np.array([seen.subject.min(axis=0), seen.subject.max(axis=0)])
    assert ends[:, ::2] == pytest.approx(np.array([[-5.15, -0.15], [7.375, 7.375]]), abs=0.01)
    assert (seen.box[0] <= ends[0]).all() and (seen.box[1] >= ends[1]).all() and seen.box[0, 2] > -4 > seen.bottom


def test_particles_alone_make_a_volume(pumice):
    gas = "gas={method: flip, initial: {smoke: x + 10*y + 100*z}}"
    footage = Footage(pumice.run(SCENE, gas, "bodies=null", "time.end=0.1", "output.views=[particles]").folder)
    volume = read_gas(footage, 0, "smoke")
    assert volume.values.ravel() == pytest.approx(volume.centres(np.arange(16 * 8 * 8)) @ [1, 10, 100], abs=111 / 32)


def test_bad_requests_are_refused_before_anything_is_removed(run, rendered):
    for words, options, message in [
        (["zom=2"], {}, "has no zom; it has field"),
        (["zoom=near"], {}, "zoom must be a number, not near"),
        (["zoom=nan"], {}, "zoom must be from"),
        (["width=20.5"], {}, "width must be a whole number"),
        (["tint=pink"], {}, "one of white, dust, soot"),
        (["fps=0"], {}, "fps must be"),
        (["field=fuel"], {}, "no field fuel; choose from .*smoke"),
        (["field=smoke"], {"views": "bodies"}, "they have no gas"),
        (["other"], {}, "takes one folder"),
        ([], {"frames": "7"}, "the frames go from 0 to 2"),
    ]:
        with pytest.raises(Refusal, match=message):
            render(run, words, **options)
    assert len(list(run.glob("render/*.png"))) == len(rendered)


def test_what_is_missing_is_named(pumice, run, monkeypatch, capsys):
    pumice.write("hiding/paraview.py", "raise ImportError")
    hidden = {"PUMICE_PYTHON": sys.executable, "PYTHONPATH": str(pumice.folder / "hiding")}
    text = pumice.call("render", run, status=2, env=hidden)
    assert "lacks ParaView\n" in text and "python3-paraview" in text
    monkeypatch.setenv("PATH", "")
    assert not film.can_film() and "install the package ffmpeg" in capsys.readouterr().err
