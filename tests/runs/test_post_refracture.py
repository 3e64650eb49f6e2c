"""Secondary fracture: fragments fill their parents, ride on them, and fall when they are released."""

import numpy as np
import pytest
from caches import (
    FPS,
    G,
    area_of,
    box,
    furthest,
    joined,
    moved,
    obj,
    parting,
    post,
    refused,
    rotation,
    texture_place,
    textured,
    tile,
    volume_of,
    write_cache,
)
from mesh_files import channel, open_box

RIDING = "{refracture: {pieces: %s, release: never}}"


def is_closed(faces):
    sides = [(face[i - 1], face[i]) for face in faces for i in range(len(face))]
    return sorted(sides) == sorted((b, a) for a, b in sides)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("digits", ["%.9f", "%.2f"])
def test_fragments_are_closed_and_fill_their_parents(pumice, seed, digits):
    turn = np.random.default_rng(seed).normal(size=3)
    inverted = box((0, 4, 0))[0], [face[::-1] for face in box()[1]]

    def scene(frame):
        return [
            moved(mesh, (frame, 0, 0), turn * (1 + frame))
            for mesh in (box((-4, 0, 0), (2, 1, 0.05)), channel(), inverted)
        ]

    cache = write_cache(pumice, scene, 2, write=lambda meshes: obj(joined(meshes), digits))
    last = post(pumice, cache, RIDING % 15, f"seed={seed}", ranks=2).frame(1)
    volumes = np.array([volume_of(last.points, faces) for faces in last.pieces()])
    slack = 1e-6 if digits == "%.9f" else 0.1
    assert len(volumes) >= 45 and all(map(is_closed, last.pieces()))
    assert [volumes[volumes > 0].sum(), volumes[volumes < 0].sum()] == pytest.approx([5.1, -1], abs=slack)
    assert furthest(joined(scene(1))[0], last.points) < slack / 3


def test_flat_pieces_break_into_flat_fragments(pumice):
    result = post(pumice, write_cache(pumice, lambda frame: [moved(tile(), (0, 0, frame))], 2), RIDING % 9)
    last = result.frame(1)
    assert len(last.pieces()) == 9 and area_of(last.points, last.faces) == pytest.approx(1)
    assert (last.points[:, 2] == 1).all() and "warning" not in result.text


def test_an_open_box_breaks_as_a_shell_with_a_warning(pumice):
    result = post(pumice, write_cache(pumice, lambda frame: [open_box()], 1), RIDING % 5)
    assert "hollow shells" in result.text and area_of(result.frame(0).points, result.frame(0).faces) == pytest.approx(5)


def test_texture_places_normals_and_names_survive_the_cut(pumice):
    last = post(pumice, write_cache(pumice, parting, 8, write=textured), RIDING % 7, ranks=2).frame(7)
    centres, turns = [np.zeros(3), parting(7)[1][0].mean(axis=0)], [np.eye(3), rotation((0, 0, 5 / FPS))]
    areas = {}
    for corners, face, names in zip(last.corners, last.faces, last.names):
        block, points = int(names["o"].removeprefix("block ")), last.points[corners[:, 0]]
        span = np.cross(points - points[0], np.roll(points, -1, axis=0) - points[0]).sum(axis=0) / 2
        assert last.normals[corners[:, 2]] * np.linalg.norm(span) == pytest.approx(
            np.tile(span, (len(face), 1)), abs=1e-6
        )
        if names["usemtl"] != "inner":
            assert last.uvs[corners[:, 1]] == pytest.approx(
                texture_place((points - centres[block]) @ turns[block]), abs=1e-6
            )
            key = block, names["g"], names["usemtl"], names["s"]
            areas[key] = areas.get(key, 0) + np.linalg.norm(span)
    kinds = [("ends all", "stone", 2), ("sides all", "paint", 4)]
    assert areas == pytest.approx(
        {(block, group, material, "1"): area for block in (0, 1) for group, material, area in kinds}
    )


def landing(frame, corner=False):
    """A cube falls from 1 m onto z = 0, and stops dead between frames 10 and 11."""
    cube = moved(box(), turn=np.array([1, -1, 0]) * np.arccos(3**-0.5) / 2**0.5 * corner)
    return [moved(cube, (0, 0, max(1 - G / 2 * (frame / FPS) ** 2, 0) - cube[0][:, 2].min()))]


def centres_at_home(result):
    return result.track()[0] - result.transforms()[0, 0, :3]


def test_seeds_crowd_at_creases(pumice):
    cache = write_cache(pumice, lambda frame: [box()], 1)

    def share_near_edges(creases):
        centres = centres_at_home(post(pumice, cache, RIDING % 400, f"refracture.creases={creases}", format="hdf"))
        return np.mean(np.sort(np.abs(centres), axis=1)[:, 1] > 0.3)

    assert share_near_edges(0) == pytest.approx(1 - 0.6**3 - 3 * 0.4 * 0.6**2, abs=0.07)
    assert share_near_edges(30) > 0.6


def test_seeds_crowd_where_a_piece_will_be_struck(pumice):
    cache = write_cache(pumice, lambda frame: landing(frame, corner=True), 16)

    def share_below(impacts):
        centres = centres_at_home(post(pumice, cache, RIDING % 300, f"refracture.impacts={impacts}", format="hdf"))
        return np.mean(centres[:, 2] < 0)

    assert share_below(0) == pytest.approx(0.5, abs=0.08) and share_below(200) > 0.72


def test_expressions_and_names_choose_what_breaks(pumice):
    cache = write_cache(pumice, lambda frame: [box((2 * i, 0, 0)) for i in range(4)], 1, write=textured)

    def counts(*words):
        return np.bincount(post(pumice, cache, RIDING % 3, *words, format="hdf").track("piece")[0]).tolist()

    assert counts("refracture.pieces=2 + x") == [2, 4, 6, 8]
    assert counts("refracture.where=piece != 1", 'refracture.only=["block [0-2]"]') == [3, 1, 3, 1]
    assert counts("refracture.only=[sides]", "refracture.density=x > 3") == [1, 1, 3, 3]
    assert "nothing in the cache is named blok" in refused(pumice, cache, RIDING % 3, "refracture.only=[blok]")
    assert "operations[0].refracture.pieces" in refused(pumice, cache, RIDING % "5 - x", ranks=2)


def strays(result):
    """How far each fragment is from where it would ride, by frame; and which are marked as released."""
    places, parents, base = result.track(), result.track("piece")[0], result.transforms()
    from pumice.frames import rotate

    riding = base[:, parents, :3] + rotate(base[:, parents, 3:], places[0] - base[0, parents, :3])
    surface = result.run.surface(0)
    return np.linalg.norm(places - riding, axis=2), np.bincount(surface["id"], surface["released"]) > 0


def test_parting_releases_the_fragments_at_the_crack(pumice):
    cache = write_cache(pumice, parting, 24)
    result = post(
        pumice, cache, "{refracture: {pieces: 20, release: {separation: 0.4, impact: 100, keep: 0}}}", ranks=2
    )
    distances, released = strays(result)
    first = result.frame(0)
    at_crack = np.array([np.abs(first.points_of(faces)[:, 0] - 0.5).min() < 0.02 for faces in first.pieces()])
    assert released.sum() > 6 and not (released & ~at_crack).any() and (at_crack & ~released).sum() <= 2
    # The crack opens by 1/6 m a frame, and a little more on one side, so it passes 0.4 m in frame 5.
    assert distances[:6].max() < 1e-9 and distances[6, released].max() > 0.01
    assert distances[:, ~released].max() < 1e-9, "the base motion never changes"
    assert result.transforms() == pytest.approx(post(pumice, cache).transforms(), abs=0)
    falling = np.diff(result.track()[-3:, released, 2], 2, axis=0)[0] * FPS**2
    assert np.median(falling) == pytest.approx(-G, rel=1e-6) and "give its height as `ground`" in result.text


def test_the_largest_fragments_keep_to_the_base_motion(pumice):
    cache = write_cache(pumice, landing, 16)
    result = post(pumice, cache, "{refracture: {pieces: 30, release: {radius: 100, keep: 0.7, ground: 0}}}")
    first, released = result.frame(0), strays(result)[1]
    volumes = np.array([volume_of(first.points, faces) for faces in first.pieces()])
    assert 0.7 <= volumes[~released].sum() < 0.7 + volumes[~released].min()
    assert volumes[released].max() < volumes[~released].min()


@pytest.mark.parametrize("floor", ["key", "slab", "y up"])
def test_an_impact_releases_fragments_and_they_come_to_rest_on_the_floor(pumice, floor):
    up, turn = (1, (-np.pi / 2, 0, 0)) if floor == "y up" else (2, (0, 0, 0))

    def scene(frame):
        meshes = landing(frame, corner=True) + [box((0, 0, -0.5), (40, 40, 1))] * (floor == "slab")
        return [moved(mesh, turn=turn, about=(0, 0, 0)) for mesh in meshes]

    words = ["refracture.release.ground=0"] * (floor != "slab") + ["gravity=[0, -9.81, 0]"] * (floor == "y up")
    result = post(pumice, write_cache(pumice, scene, 72), "{refracture: {pieces: 20}}", *words, ranks=2)
    distances, released = strays(result)
    assert released.sum() > 3 and distances[:12].max() < 1e-9 and distances[-1].max() > 0.2
    assert len(released) == 20 + (floor == "slab") and "warning" not in result.text
    last = result.frame(-1)
    lowest = np.array([last.points_of(faces)[:, up].min() for faces in last.pieces()])[released]
    assert -0.005 < lowest.min() < 0.005 and np.abs(result.track("velocity")[-1]).max() < 0.02


@pytest.mark.parametrize("floor", ["sheet", "moving slab"])
def test_a_parent_presses_no_fragment_through_the_floor(pumice, floor):
    """The block lands hard on an edge, and topples onto its own chips."""

    def scene(frame):
        block = moved(box(size=(1, 1, 0.4)), turn=(0, np.clip(0.5 - 0.1 * (frame - 4), 0, 0.5), 0))
        block = moved(block, (0, 0, max(1 - frame / 4, 0) - block[0][:, 2].min()))
        return [block, (tile()[0] * 20, tile()[1]) if floor == "sheet" else box((frame / 100, 0, -0.1), (20, 20, 0.2))]

    cache = write_cache(pumice, scene, 24)
    for seed in range(3):
        result = post(pumice, cache, "{refracture: {pieces: 40, where: piece == 0}}", f"seed={seed}")
        places, released = result.track(), strays(result)[1]
        assert released.sum() > 5 and places[:, released, 2].min() > -0.005 and "warning" not in result.text


@pytest.mark.parametrize(
    "operations, warning",
    [
        ("{refracture: {density: 0}}", "no piece comes apart"),
        ("{refracture: {release: {ground: 3}}}", "are released below it"),
        ("{reverse: {}}, {refracture: {}}", "never reach their place"),
    ],
)
def test_settings_that_cannot_be_meant_get_a_warning(pumice, operations, warning):
    assert warning in post(pumice, write_cache(pumice, landing, 16), operations).text


def test_free_fall_is_no_impact(pumice):
    cache = write_cache(pumice, landing, 10, write=lambda meshes: obj(joined(meshes), "%.3f"))
    assert "no fragment is released" in post(pumice, cache, "{refracture: {release: {impact: 0.01}}}").text


def test_released_shards_of_a_sheet_fall(pumice):
    def scene(frame):
        return [moved(tile(), turn=(1, 0, 0)), moved(tile((1, 0, 0)), (0.2 * frame, 0, 0), (1, 0, 0))]

    result = post(pumice, write_cache(pumice, scene, 48), "{refracture: {pieces: 12, release: {ground: -1}}}")
    released = strays(result)[1]
    assert released.sum() > 1 and np.median(result.track()[-1, released, 2]) == pytest.approx(-1, abs=0.03)


def test_fragments_meet_a_runs_walls_and_feel_its_gravity(pumice):
    deck = """
    time: {end: 1.5}
    gravity: [0, 0, -20]
    domain: {lower: [-2, -2, 0], upper: [2, 2, 4], cells: [4, 4, 4]}
    bodies: {block: {shape: {box: [1, 1, 1]}, position: [0, 0, 2], rotation: [30, 20, 0]}}
    output: {every: 1/48}
    """
    result = post(pumice, pumice.run(deck).folder, "{refracture: {release: {scatter: 3}}}", format="hdf")
    places, released = result.track(), strays(result)[1]
    assert 1.7 < np.abs(places[:, :, :2]).max() < 2 and places[:, :, 2].min() > 0
    assert np.median(np.diff(places[:, released, 2], 2, axis=0).clip(None, -1e-3).min(axis=0)) * 48**2 <= -20 + 1e-6


def test_fragments_pass_a_body_that_is_solid_only_to_the_gas(pumice):
    deck = """
    time: {end: 1.5}
    bodies:
      ground: {shape: {plane: [0, 0, 1]}}
      screen: {shape: {box: [3, 3, 0.2]}, position: [0, 0, 0.8], motion: static, solid_to: gas}
      one: {shape: {box: [0.4, 0.4, 0.4]}, position: [0, 0, 1.5]}
      other: {shape: {box: [0.4, 0.4, 0.4]}, position: [0.401, 0, 1.5], velocity: [1.5, 0, 0]}
    output: {every: 1/24}
    """
    result = post(pumice, pumice.run(deck).folder, "{refracture: {pieces: 12}}", format="hdf", ranks=2)
    released = strays(result)[1]
    assert released.sum() > 3 and result.track()[-1, released, 2].max() < 0.7
