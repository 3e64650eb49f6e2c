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

# Seen from -y: clean gas at 2000 K on the left, and at 1100 K on the right.
GLOWING = {
    "domain": {"upper": [2, 1, 1], "cells": [16, 8, 8]},
    "gas": {"initial": {"temperature": "2000*(x < 0.75) + 1100*(x > 1.25)", "fuel": "x < 0.75"}},
    "fire": {"burn_rate": 0},
    "bodies": {"far": {"shape": {"sphere": 0.1}, "position": [1, 0.8, 0.1], "motion": "static"}},
}


# Seen from -y: a pool half as deep as the domain is high, which is blue, and a dry ball beside it.
POOL = {
    "gas": None,
    "domain": {"upper": [2, 1, 1], "cells": [24, 12, 12]},
    "liquid": {"fill": "x < 1.5 && z < 0.5", "surface": {}, "whitewater": {}},
    "bodies": {"ball": {"shape": {"sphere": 0.1}, "position": [1.8, 0.5, 0.1], "motion": "static"}},
    "time": {"steps": 0, "dt": 0.1},
}


def assert_shows_pool(picture):
    """In one piece, three times as wide as it is high."""
    is_blue = picture[..., 2] > picture[..., 0] + 50
    rows, columns = np.nonzero(is_blue)
    assert 2.6 < np.ptp(columns) / np.ptp(rows) < 3.2
    assert is_blue.sum() > 0.9 * np.ptp(columns) * np.ptp(rows)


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


def assert_shows_glow(picture):
    """Of GLOWING, from the side: the hotter gas is bright and yellow, and the cooler dull and red."""
    row = picture[len(picture) // 2]
    left, right = np.flatnonzero(row[:, 0] > row[:, 2] + 20)[[0, -1]]
    hot, warm = row[left + (right - left) // 5], row[right - (right - left) // 5]
    assert all(hot > warm + 20) and hot[0] >= hot[1] > hot[2] + 20
    assert warm[0] > warm[1] + 50 > warm[2] + 70


def height(mask):
    return np.nonzero(mask)[0].mean()
