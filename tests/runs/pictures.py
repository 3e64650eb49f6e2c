"""Reads the pictures that Catalyst and `pumice render` draw."""

import matplotlib.image
import numpy as np

# Two cubes part, and their crack of 1 m^2 sheds its debris.
CUBES = {"shape": {"box": [1, 1, 1]}, "repeat": [2, 1, 1], "position": ["i", 0, 0], "velocity": ["10*i - 5", 0, 0]}
PARTING = {
    "gas": None,
    "domain": None,
    "bodies": {"cube": CUBES},
    "debris": {"from": ["cube"], "per_area": 340, "radius": [0.02, 0.06]},
}


def pixels(path):
    """Indexed [row from the bottom, column, colour]."""
    return np.rint(255 * matplotlib.image.imread(path)[::-1, :, :3]).astype(int)


def is_red(picture):
    """The first colour of bodies."""
    return picture[..., 0] > picture[..., 2] + 20


def is_smoke(picture):
    return (picture.min(axis=2) > 130)[:-20]  # below the caption


def assert_shows_debris(picture):
    """Of PARTING at 0.2 s, from the side. Its 340 particles have outlines of 0.4 m^2 in all, in a gap of 2 m^2."""
    is_solid = picture[:-20].max(axis=2) > 50
    columns = is_solid.sum(axis=0)
    left, right = np.flatnonzero(columns)[[0, -1]]
    gap = columns[left + (right - left) // 3 : right - (right - left) // 3]
    assert 0.1 < gap.mean() / columns[left + (right - left) // 8] < 0.4


def height(mask):
    return np.nonzero(mask)[0].mean()
