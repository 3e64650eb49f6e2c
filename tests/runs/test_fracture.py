"""Fractured bodies in whole decks: what users see in the probes and the frames."""

import numpy as np
import pytest

YARD = """
time: {steps: 1, dt: 1e-3}
gravity: [0, 0, 0]
output: {every: 1, precision: double}
bodies:
  slab:
    shape: {box: [1, 2, 0.25]}
    repeat: [2, 1, 1]
    position: [3*i, 0, 5]
    rotation: [20, 30, 40]
    fracture: {pieces: 3 + i, warp: 0.15, layers: [{pieces: 3}], roughness: 0.08}
  wall:
    shape: {box: [0.25, 0.9, 0.45]}
    fracture:
      bricks: {bond: english, plaster: [0.02, 0], openings: [{at: [0.3, 0], size: [0.25, 0.3]}]}
      layers: [{only: plaster, size: 0.2}]
probes:
  slabs: {body: slab, value: volume, reduce: sum}
  masonry: {body: wall, value: volume, reduce: sum}
"""


def test_pieces_fill_their_shapes_and_are_the_same_on_any_ranks(pumice):
    one, three = (pumice.run(YARD, ranks=ranks) for ranks in (1, 3))
    assert one["slabs"][0] == pytest.approx(1, rel=1e-10)
    assert one["masonry"][0] == pytest.approx(0.25 * (0.9 * 0.45 - 0.25 * 0.3), rel=1e-10)
    assert one["penetration"].max() < 1e-9
    assert np.array_equal(one.poses(), three.poses())

    points, corners = (one.dataset("bodies", f"VTKHDF/{name}") for name in ("Points", "Connectivity"))
    group, inner = (one.dataset("bodies", f"VTKHDF/CellData/{name}") for name in ("group", "inner"))
    a, b, c = points[corners.reshape(-1, 3)].transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    assert areas[(group == 0) & (inner == 0)].sum() == pytest.approx(2 * 5.5, rel=1e-9)


def test_an_error_in_one_ranks_pieces_is_reported_once(pumice):
    layers = "bodies.wall.fracture.layers=[{pieces: 'y > 0.3 && z > 0.15 ? -1 : 1'}]"
    text = pumice.run(YARD, layers, "bodies.wall.fracture.bricks=stack", ranks=3, status=2).text
    assert text.count("give a whole number") == 1
