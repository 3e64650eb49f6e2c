"""Recipes, and the folder that `pumice post` writes: the same on any ranks, and fit for all that reads a run."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from caches import (
    box,
    furthest,
    hinging,
    joined,
    moved,
    obj,
    parting,
    post,
    read_obj,
    refused,
    texture_place,
    textured,
    tile,
    write_cache,
)
from conftest import SOURCE, needs_paraview
from pictures import pixels
from test_export import needs_usd, read_usd

ALL = (
    "{refracture: {pieces: 5, release: {ground: -3}}}, {springs: {wobble: 0.2}}, "
    "{tear: {threshold: 0.2 + 0.1*random}}, {reverse: {}}"
)


def bursting(frame):
    turns = np.random.default_rng(1).normal(0, 0.02, (6, 3))
    return [moved(box(at), 0.03 * frame * np.array(at), frame * turn) for at, turn in zip(np.ndindex(3, 1, 2), turns)]


def contents(result):
    return [path.read_bytes() for path in [*result.files(), *result.folder.glob("*.csv")]]


@pytest.mark.parametrize("kind", ["obj", "binary.stl"])
def test_a_chain_gives_the_same_bytes_on_any_ranks(pumice, kind):
    cache = write_cache(pumice, bursting, 14, kind, write=textured if kind == "obj" else None)
    one, *others = (post(pumice, cache, ALL, ranks=ranks) for ranks in (1, 2, 3, 7))
    assert "released" in one.text and 0 < one["springs"][0] < one["springs"][-1]
    assert furthest(joined(bursting(0))[0], one.frame(-1).points) < 1e-7
    for other in others:
        assert contents(other) == contents(one)
        assert (other.run.surface(5).points == one.run.surface(5).points).all()


@pytest.mark.parametrize(
    "chain",
    [
        "{reverse: {}}, {refracture: {release: never}}",
        "{springs: {}}, {refracture: {pieces: 3}}",
        "{refracture: {pieces: 3}}, {refracture: {pieces: 3}}",
    ],
)
def test_operations_chain_in_any_order(pumice, chain):
    result = post(pumice, write_cache(pumice, parting, 8), chain, ranks=2)
    home = result.frame(-1 if "reverse" in chain else 0)
    assert len(home.pieces()) >= 6 and furthest(joined(parting(0))[0], home.points) < 1e-7
    assert result.transforms().shape == (8, 2, 7)


def test_without_operations_the_frames_are_the_caches(pumice):
    pumice.write("in/wall.mtl", "newmtl stone\n")
    result = post(pumice, write_cache(pumice, parting, 6, write=textured), ranks=2)
    given, made = read_obj(pumice.folder / "in/wall_5.obj"), result.frame(5)
    assert made.faces == given.faces and made.points == pytest.approx(given.points, abs=2e-7)
    assert Path(made.names[0]["mtllib"]).samefile(pumice.folder / "in/wall.mtl")
    for one, other, names, own in zip(made.corners, given.corners, made.names, given.names):
        assert (made.uvs[one[:, 1]] == given.uvs[other[:, 1]]).all()
        assert [names[word] for word in ("o", "g", "usemtl", "s")] == [own[word] for word in ("o", "g", "usemtl", "s")]
    assert made.normals == pytest.approx(given.normals, abs=2e-7)


def test_a_result_is_a_cache_for_another_recipe(pumice):
    first = post(pumice, write_cache(pumice, parting, 6), "{refracture: {pieces: 4, release: never}}")
    for cache in (first.folder, first.folder / "frames/post_*.obj"):
        assert post(pumice, cache).transforms()[..., :3] == pytest.approx(first.track(), abs=1e-6)
    for cache in (first.folder, first.folder / "frames/post_*.obj"):
        assert "would replace this cache" in post(pumice, cache, "", "--force", out=first.folder, status=2).text


@pytest.mark.parametrize(
    ("operations", "word", "fault"),
    [
        ("{refractor: {}}", "seed=1", "recipe.yaml:3: operations[0].refractor: unknown key; did you mean refracture?"),
        ("{reverse: {}, tear: {}}", "seed=1", "recipe.yaml:3: operations[0]: an entry has one of"),
        ("{refracture: {release: nevr}}", "seed=1", "did you mean never?"),
        ("{tear: {threshold: -1}}", "seed=1", "operations[0].tear.threshold"),
        ("{reverse: {delay: t}}", "seed=1", "operations[0].reverse.delay"),
        (
            "{tear: {}}",
            "tear.treshold=1",
            "command line: operations[0].tear.treshold: unknown key; did you mean threshold?",
        ),
        ("{tear: {}}", "reverse.delay=1", "picks no single entry"),
        ("{reverse: {}}, {reverse: {}}", "reverse.delay=0", "put the entry's number first, from 0 to 1"),
        ("", "format=ply", "command line: format"),
        ("", "fps=0", "command line: fps"),
    ],
)
def test_a_bad_recipe_is_refused_like_a_deck(pumice, operations, word, fault):
    assert fault in refused(pumice, write_cache(pumice, parting, 2), operations, word, ranks=2)


def test_the_resolved_recipe_repeats_the_result(pumice):
    cache = write_cache(pumice, parting, 5)
    words = "constants={n: 2}", "define={more: piece + n}", "operations.1.refracture.pieces=more"
    result = post(pumice, cache, "{reverse: {}}, {refracture: {release: never}}", *words)
    assert np.bincount(result.track("piece")[0]).tolist() == [2, 3]
    pumice.call("post", result.folder / "recipe.yaml", "--out", "again")
    assert (pumice.folder / "again/frames/post_00003.obj").read_bytes() == result.files()[3].read_bytes()


def test_results_are_replaced_only_on_request_and_users_files_never(pumice):
    cache = write_cache(pumice, parting, 5)
    out = post(pumice, cache, format="hdf").folder
    notes = pumice.write(f"{out.name}/frames/notes.txt", "mine")
    assert "already holds results" in post(pumice, cache, out=out, status=2).text
    (pumice.folder / "in/wall_4.obj").unlink()
    result = post(pumice, cache, "", "--force", out=out)
    assert [path.name for path in result.files()] == ["notes.txt"] + [f"post_{n:05}.obj" for n in range(4)]
    assert notes.read_text() == "mine"
    assert (
        "recipe.yaml was not written by pumice" in post(pumice, cache, "", "--force", out=pumice.folder, status=2).text
    )


@pytest.mark.parametrize("cache", ["", "/frames", "/frames/*.obj", "/export/obj/bodies_*.obj"])
def test_force_never_removes_the_cache(pumice, cache):
    out = post(pumice, write_cache(pumice, parting, 3)).folder
    if "export" in cache:
        pumice.call("export", out, "--format", "obj")
    before = sorted(out.rglob("*"))
    assert "would replace this cache" in post(pumice, f"{out}{cache}", "", "--force", out=out, status=2).text
    assert sorted(out.rglob("*")) == before


def test_a_restart_writes_only_the_missing_frames(pumice):
    cache = write_cache(pumice, bursting, 8)
    result = post(pumice, cache, ALL)
    whole, kept = contents(result), result.files()[2].stat().st_mtime_ns
    for path in [*result.files()[5:], result.folder / "summary.json"]:
        path.unlink()
    assert "another recipe" in post(pumice, cache, ALL, "seed=2", "--restart", out=result.folder, status=2).text
    post(pumice, cache, ALL, "--restart", out=result.folder, ranks=2)
    assert contents(result) == whole and result.files()[2].stat().st_mtime_ns == kept
    assert result.summary["status"] == "finished"
    write_cache(pumice, lambda frame: bursting(frame * 1.01), 8)
    assert "cache has changed" in post(pumice, cache, ALL, "--restart", out=result.folder, status=2).text


def test_no_room_for_the_motion_is_said(pumice):
    recipe = pumice.write("recipe.yaml", f"cache: {write_cache(pumice, parting, 30)}")
    command = 'ulimit -f 4; exec "$0" post "$1" --out out'
    text = pumice.execute("sh", "-c", command, pumice.program, recipe, status=1, env={"PMIX_MCA_gds": "hash"})
    assert "set TMPDIR" in text and not (pumice.folder / "out").exists()


@pytest.mark.parametrize("format", ["hdf", "obj"])
def test_export_keeps_texture_places_normals_and_names(pumice, format):
    result = post(pumice, write_cache(pumice, parting, 8, write=textured), format=format, ranks=2)
    pumice.call("export", result.folder, "--format", "obj")
    made = read_obj(result.folder / "export/obj/bodies_00007.obj")
    corners, cube = np.array(made.corners), parting(7)[1][0]
    own = (made.points[corners[12:, :, 0]] - cube.mean(axis=0)) @ np.linalg.lstsq(
        cube - cube.mean(axis=0), box()[0], None
    )[0]
    assert made.uvs[corners[12:, :, 1]] == pytest.approx(texture_place(own), abs=1e-5)
    spans = np.cross(*np.diff(made.points[corners[..., 0]], axis=1).swapaxes(0, 1))
    assert made.normals[corners[:, 0, 2]] == pytest.approx(spans, abs=1e-5)
    kinds = [("ends all", "stone")] * 4 + [("sides all", "paint")] * 8
    assert [(each["o"], each["g"], each["usemtl"]) for each in made.names] == [
        (f"block {n}", *kind) for n in (0, 1) for kind in kinds
    ]


@needs_usd
@pytest.mark.parametrize("operations", ["", "{springs: {}}"])
def test_usd_moves_or_bends_as_the_frames_do(pumice, operations):
    result = post(pumice, write_cache(pumice, hinging, 6, write=textured), operations, format="hdf")
    pumice.call("export", result.folder, "--format", "usd")
    scene, surface = read_usd(pumice, result.folder, [5 / 24]), result.run.surface(5)
    meshes = scene["bodies"].values()
    assert len(meshes) == (1 if operations else 2)
    assert np.vstack([mesh["world"][0] for mesh in meshes]) == pytest.approx(surface.points, abs=1e-6)
    assert np.vstack([mesh["uv"] for mesh in meshes]) == pytest.approx(surface.uv)
    assert all({"ends all", "paint"} <= set(mesh["named"]) for mesh in meshes)


@needs_paraview
def test_paraview_opens_both_formats(pumice):
    cache = write_cache(pumice, hinging, 4, write=textured)
    results = [post(pumice, cache, "{springs: {}}", format=format, ranks=2) for format in ("hdf", "obj")]
    indexes = [result.folder / "post.hdf.series" for result in results]
    reader, saved = Path(__file__).with_name("read_with_paraview.py"), pumice.folder / "seen.pickle"
    env = {"PYTHONPATH": str(SOURCE / "src/insitu"), "PYTHONDONTWRITEBYTECODE": "1"}
    assert "ERR|" not in pumice.execute("pvpython", reader, saved, *indexes, env=env)
    wanted = results[1].frame(3)
    for frames in pickle.loads(saved.read_bytes()):
        assert [frame["time"] for frame in frames] == pytest.approx(np.arange(4) / 24)
        assert frames[3]["cell_count"] == len(wanted.faces) and furthest(wanted.points, frames[3]["points"]) < 1e-6
        assert {"uv", "normal"} <= set(frames[3]["on_points"])


@needs_paraview
def test_render_shows_a_sheet_from_behind(pumice):
    result = post(pumice, write_cache(pumice, lambda frame: [moved(tile(), turn=(-np.pi / 2, 0, 0))], 1))
    pumice.call("render", result.folder, "width=160", "height=120", "azimuth=-90", "elevation=0")
    picture = pixels(result.folder / "render/picture_00000.png")
    assert np.mean(picture[..., 0] > picture[..., 2] + 20) > 0.2


@pytest.mark.parametrize("format", ["hdf", "obj"])
def test_a_result_drives_debris_and_dust(pumice, format):
    result = post(pumice, write_cache(pumice, parting, 8), "{refracture: {pieces: 4, release: never}}", format=format)
    deck = f"""
    time: {{end: 0.25, dt: 1/48}}
    domain: {{lower: [-1, -1, -1], upper: [3, 1, 1], cells: [16, 8, 8], boundary: {{all: open}}}}
    gas: {{}}
    bodies: {{pieces: {{motion: {{cache: {json.dumps(str(result.folder))}}}}}}}
    debris: {{from: [pieces], per_area: 2000}}
    sources: {{dust: {{from: debris, add: {{smoke: 5}}}}}}
    """
    run = pumice.run(deck, ranks=2)
    assert run["debris"][-1] == pytest.approx(2000, rel=0.03), "the one crack that opens has 1 m^2"
    assert run["smoke_mass"][-1] > 0 and "warning" not in run.text


def test_a_replay_of_bent_pieces_says_that_it_is_rigid(pumice):
    result = post(pumice, write_cache(pumice, hinging, 4), "{springs: {}}", format="hdf")
    assert (
        "unbent" in pumice.run(f"time: {{end: 0.1}}\nbodies: {{pieces: {{motion: {{cache: {result.folder}}}}}}}").text
    )


def test_the_manuals_recipe_runs(pumice):
    recipe = (SOURCE / "doc/post.md").read_text().split("```yaml\n")[1].split("```")[0]
    write_cache(pumice, bursting, 8, write=lambda meshes: "o roof\n" + obj(moved(joined(meshes), (0, 1, 0))))
    (pumice.folder / "in").rename(pumice.folder / "frames")
    text = pumice.call("post", pumice.write("manual.yaml", recipe), "--out", "out")
    assert f"refracture  8 frames, {6 * 30} pieces" in text


def test_the_example_recipes_resolve_and_the_reference_is_current(pumice):
    write_cache(pumice, lambda frame: [box((i * (1 + frame), 0, 1)) for i in range(2)], 3)
    recipes = sorted((SOURCE / "inputs/recipes").glob("*.yaml"))
    for recipe in recipes:
        first = "springs" if "springs:" in recipe.read_text() else "refracture"
        pumice.call("post", recipe, f"cache={pumice.folder}/in", f"{first}.only=null", "--out", recipe.stem)
    assert len(recipes) == 3
    assert pumice.call("keys", "post", "--markdown") == (SOURCE / "doc/recipe-keys.md").read_text()
