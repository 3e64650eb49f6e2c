"""Springs keep seams shut and bend the pieces; tearing opens them at a threshold."""

import numpy as np
import pytest
from caches import (
    FPS,
    box,
    furthest,
    hinging,
    joined,
    moved,
    parting,
    post,
    refused,
    rotation,
    texture_place,
    textured,
    tile,
    write_cache,
)

TURN = np.array([0.3, -0.5, 0.4])


def twins(result):
    """Pairs of vertices that lie at one place in the first frame."""
    points = result.frame(0).points
    order = np.lexsort(points.round(6).T)
    same = np.abs(np.diff(points[order], axis=0)).max(axis=1) < 1e-6
    return order[:-1][same], order[1:][same]


def openings(result, frame):
    points, (one, other) = result.frame(frame).points, twins(result)
    return np.linalg.norm(points[one] - points[other], axis=1)


def pulled(frame, speed=0.02):
    return [box(), box((1 + speed * frame, 0, 0))]


@pytest.mark.parametrize("seed", range(3))
def test_seams_stay_shut_however_the_pieces_move(pumice, seed):
    shifts, turns = np.random.default_rng(seed).normal(0, 0.1, (2, 12, 3))

    def scene(frame):
        return [
            moved(box(at), frame * shift, frame * turn) for at, shift, turn in zip(np.ndindex(3, 2, 2), shifts, turns)
        ]

    result = post(pumice, write_cache(pumice, scene, 3), "{springs: {}}", ranks=3)
    assert len(twins(result)[0]) > 100 and openings(result, 2).max() < 1e-6
    assert furthest(joined(scene(0))[0], result.frame(0).points) == 0


def test_a_seam_whose_vertices_do_not_match_stays_nearly_shut(pumice):
    def scene(frame):
        return [box(size=(1, 3, 1)), moved(box((1, 0.13, 0.21)), (0.2 * frame, 0, 0))]

    result = post(pumice, write_cache(pumice, scene, 2), "{springs: {stiffness: 0}}")
    first, last = result.frame(0).points, result.frame(1).points
    on_seam = (
        (np.abs(first[:, 0] - 0.5) < 1e-6)
        & (np.abs(first[:, 1] - 0.13) < 0.501)
        & (np.abs(first[:, 2] - 0.105) < 0.396)
    )
    assert on_seam.sum() > 10 and last[on_seam, 0] == pytest.approx(0.6)


def test_motion_as_one_body_bends_nothing(pumice):
    def scene(frame):
        return [moved(box((i, 0, 0)), (frame**2, 0, 0), frame * TURN, about=(0, 0, 0)) for i in range(3)]

    result = post(pumice, write_cache(pumice, scene, 4), "{springs: {wobble: 0.3}}, {tear: {}}")
    assert result.frame(3).points == pytest.approx(result.frame(0).points @ rotation(3 * TURN).T + (9, 0, 0), abs=1e-6)


def test_the_skin_blends_by_its_distance_from_the_seam(pumice):
    result = post(pumice, write_cache(pumice, pulled, 11), "{springs: {stiffness: 0, reach: 0.5, gap: 1e-9}}")
    first, last = result.frame(0), result.frame(10)
    left = sorted({i for face in first.pieces()[0] for i in face})
    weight = np.clip(1 - (0.5 - first.points[left, 0]) / 0.5, 0, 1) ** 2
    assert len(np.unique(weight)) > 3
    assert (last.points - first.points)[left, 0] == pytest.approx(0.2 * weight / (1 + weight), abs=1e-6)


def test_the_network_spreads_a_stretch_as_a_chain_of_springs_does(pumice):
    count, stiffness = 7, 3

    def scene(frame):
        return [box((i + frame * (0.1 if i > 3 else -0.1), 0, 0)) for i in range(count)]

    result = post(pumice, write_cache(pumice, scene, 2), f"{{springs: {{stiffness: {stiffness}}}}}", ranks=2)
    differences = np.diff(np.eye(count), axis=0)
    seam = stiffness * 2 / 3  # the square of a face's diagonal, over that of a cube's
    wanted = np.linalg.solve(
        np.eye(count) + seam * differences.T @ differences, np.where(np.arange(count) > 3, 0.1, -0.1)
    )
    assert np.diff(result.track(), axis=0)[0, :, 0] == pytest.approx(wanted, abs=3e-4)


def test_a_piece_rings_at_its_period_after_a_snap(pumice):
    def scene(frame):
        return [box(), box((1 + (0.1 if frame < 60 else 0.5) * (frame > 0), 0, 0))]

    words = "springs.wobble={period: 0.5, damping: 0.3}", "springs.stiffness=1.5"
    result = post(
        pumice, write_cache(pumice, scene, 90), "{springs: {}}, {tear: {threshold: 0.3}}", *words, format="hdf"
    )
    time, natural = np.arange(1, 31) / FPS, 2 * np.pi / 0.5
    ringing = natural * (1 - 0.3**2) ** 0.5
    wanted = (
        -0.05
        * np.exp(-0.3 * natural * time)
        * (np.cos(ringing * time) + 0.3 * natural / ringing * np.sin(ringing * time))
    )
    assert result.track()[60:, 1, 0] - 1.5 == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("threshold", [0.05, 0.13, 0.21])
def test_a_seam_snaps_at_its_threshold_and_stays_torn(pumice, threshold):
    cache = write_cache(pumice, lambda frame: pulled(min(frame, 24 - frame)), 24)
    result = post(pumice, cache, "{springs: {}}, {tear: {}}", f"tear.threshold={threshold}", ranks=2)
    snap = int(threshold / 0.02) + 1
    assert result["springs"].tolist() == [9] * snap + [0] * (24 - snap)
    assert result["stretch"][:snap] == pytest.approx(0.02 * np.arange(snap))
    assert openings(result, snap - 1).max() < 1e-7
    assert openings(result, snap) == pytest.approx(0.02 * snap) and openings(result, 23) == pytest.approx(0.02)


def test_the_threshold_changes_nothing_before_the_snap(pumice):
    cache = write_cache(pumice, pulled, 12)
    low, high = (post(pumice, cache, f"{{tear: {{threshold: {threshold}}}}}") for threshold in (0.09, 0.17))
    same = [one.read_bytes() == other.read_bytes() for one, other in zip(low.files(), high.files())]
    assert same == [True] * 5 + [False] * 4 + [True] * 3


def test_a_hinge_tears_from_its_far_side(pumice):
    result = post(pumice, write_cache(pumice, hinging, 9), "{tear: {threshold: 0.3}}")
    heights = result.frame(0).points[twins(result)[0], 2]
    assert openings(result, 6).max() < 1e-6 and result["springs"].tolist() == [9] * 7 + [6] * 2
    assert openings(result, 8)[heights == -0.5].min() > 0.25 and openings(result, 8)[heights >= 0].max() < 0.02


def test_flat_pieces_bend(pumice):
    def scene(frame):
        return [tile(), moved(tile((1, 0, 0)), (0.1 * frame, 0, 0), (0, -0.3 * frame, 0), about=(0.5, 0, 0))]

    assert openings(post(pumice, write_cache(pumice, scene, 3), "{springs: {}}"), 2).max() < 1e-6


def test_texture_places_stay_and_normals_follow_the_bend(pumice):
    result = post(pumice, write_cache(pumice, hinging, 9, write=textured), "{springs: {detail: 0.15}}")
    first, last = result.frame(0), result.frame(8)
    corners, blocks = np.array(last.corners), np.array([int(names["o"][-1]) for names in last.names])
    own = first.points[corners[..., 0]] - blocks[:, None, None] * [1, 0, 0]
    assert last.uvs[corners[..., 1]] == pytest.approx(texture_place(own), abs=1e-6)
    spans = np.cross(*np.diff(last.points[corners[..., 0]], axis=1).swapaxes(0, 1))
    cosines = np.einsum("tk,tck->tc", spans / np.linalg.norm(spans, axis=1)[:, None], last.normals[corners[..., 2]])
    rigid = np.einsum("tk,tck->tc", spans / np.linalg.norm(spans, axis=1)[:, None], first.normals[corners[..., 2]])
    assert cosines.min() > np.cos(0.1) and rigid[blocks == 0].min() < np.cos(0.15)


def test_released_fragments_leave_the_network(pumice):
    cache = write_cache(pumice, lambda frame: pulled(frame), 24)
    result = post(pumice, cache, "{refracture: {pieces: 12, release: {scatter: 5}}}, {springs: {}}", format="hdf")
    first, last = (result.run.surface(frame) for frame in (0, -1))
    sides = [np.linalg.norm(np.diff(each.points[each.triangles], axis=1), axis=2) for each in (first, last)]
    assert result.track()[-1, :, 2].min() < -1 and np.abs(sides[1] - sides[0]).max() < 0.46


def test_what_springs_cannot_do_is_said(pumice):
    assert "add `tear`" in post(pumice, write_cache(pumice, parting, 30), "{springs: {}}").text
    cache = write_cache(pumice, lambda frame: [box(), box((1.1 + frame, 0, 0))], 30)
    apart = post(pumice, cache, "{springs: {}}")
    assert "raise `gap`" in apart.text and len(apart.frame(1).points) == 16
    assert post(pumice, cache, "{springs: {gap: 0.11}}", format="hdf")["springs"][0] == 9
    assert "larger `detail`" in refused(pumice, cache, "{springs: {gap: 1, detail: 1e-6}}")
    assert "one network" in refused(pumice, cache, "{tear: {}}, {tear: {}}")
