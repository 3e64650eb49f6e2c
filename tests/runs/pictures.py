"""Reads the pictures that Catalyst and `pumice render` draw."""

import matplotlib.image
import numpy as np


def pixels(path):
    """Indexed [row from the bottom, column, colour]."""
    return np.rint(255 * matplotlib.image.imread(path)[::-1, :, :3]).astype(int)


def is_red(picture):
    """The first colour of bodies."""
    return picture[..., 0] > picture[..., 2] + 20


def is_smoke(picture):
    return (picture.min(axis=2) > 130)[:-20]  # below the caption


def height(mask):
    return np.nonzero(mask)[0].mean()
