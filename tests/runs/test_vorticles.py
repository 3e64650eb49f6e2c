"""Vorticles. Where they are too weak to move each other, the flow is the sum of their swirls."""

import h5py
import numpy as np
import pytest
from restarts import assert_same_run

WEAK = """
time: {end: 0.5, dt: 1/8}
domain: {upper: [1, 1], cells: [32, 32], boundary: {all: periodic}}
pressure: {tolerance: 1e-12}
gas: {}
shaping:
  curls: {type: vorticles, strength: 1e-4, size: 0.5, spacing: 0.25, lifetime: 1}
output: {every: 0.25, precision: double}
checkpoint: {every: 0.25}
"""
SOLID = "domain={upper: [1, 1, 1], cells: [20, 20, 20], boundary: {all: periodic}}"


def saved(result, checkpoint=-1):
    """Positions, axes and the time that is left to live, in order of id."""
    with h5py.File(result.checkpoints()[checkpoint]) as file:
        (group,) = (file[name] for name in file if name.startswith("vorticles"))
        order = np.argsort(group["id"][...])
        return [group[name][...][order] for name in ("position", "axis", "life")]


@pytest.mark.parametrize(
    ("words", "ranks"),
    [
        ((), 3),
        (("time.dt=1/60", "gas.advection=central"), 1),
        (("gas={method: flip, flip: {ratio: 1}}",), 1),
        ((SOLID,), 2),
    ],
)
def test_each_gives_its_impulse_from_its_birth_on(pumice, words, ranks):
    """Averaging faces to cells errs by up to (h / radius)^2, and FLIP's two transfers by three times that."""
    result = pumice.run(WEAK, *words, ranks=ranks)
    velocity = result.field("velocity")
    n, flat = velocity.shape[1], velocity.shape[0] == 1
    centres = (np.arange(n) + 0.5) / n
    places = np.stack(np.meshgrid([0] if flat else centres, centres, centres, indexing="ij")[::-1], axis=-1)
    exact = np.zeros_like(velocity)
    for position, axis, life in zip(*saved(result)):
        s = ((places - position + 0.5) % 1 - 0.5) / 0.25
        shape = np.maximum(1 - (s**2).sum(-1, keepdims=True), 0) ** 2 * np.cross(axis, s)
        exact += 1e-4 * (1 - life) * shape / (5**-0.5 * 0.8**2)
    allowed = (4 / n) ** 2 * (4 if "flip" in "".join(words) else 1)
    assert np.linalg.norm(velocity - exact) < allowed * np.linalg.norm(exact)


def test_births_follow_the_source_and_the_mask_at_any_step(pumice):
    """The source covers 8 by 16 blocks for one lifetime, and the mask halves that."""
    words = (
        "shaping.curls={type: vorticles, strength: 0, size: 0.2, spacing: 1/32, lifetime: 0.3, source: vent}",
        "shaping.curls.mask=0.5",
        "sources.vent={shape: {box: [0.25, 0.5]}, position: [0.25, 0.5], add: {smoke: 1}, during: [0.2, 9]}",
    )
    slow, fast = (saved(pumice.run(WEAK, *words, f"time.dt={dt}")) for dt in ("1/4", "1/90"))
    assert len(slow[0]) == pytest.approx(64, abs=3 * (128 / 4) ** 0.5)
    assert np.all(abs(slow[0][:, :2] - [0.25, 0.5]) <= [0.125, 0.25])
    for coarse, fine in zip(slow, fast):
        assert coarse == pytest.approx(fine)


def test_a_shear_carries_them_and_turns_their_axes(pumice):
    """They are born before t = 0.25. With u = y, x gains y t, and the axis's x gains its y times t."""
    result = pumice.run(
        WEAK,
        "domain={upper: [1, 1, 1], cells: [8, 8, 8], boundary: {all: periodic, ylo: slip, yhi: slip}}",
        "gas.initial.velocity=[y, 0, 0]",
        "shaping.curls={type: vorticles, strength: 0, size: 0.5, spacing: 1/8, mask: (t < 0.25)*(abs(y - 0.5) < 0.25)}",
        "checkpoint.keep=3",
        ranks=2,
    )
    (before, first_axis, _), (after, axis, _) = saved(result, -2), saved(result)
    turned = first_axis + 0.25 * first_axis[:, 1:2] * [1, 0, 0]
    assert len(after) > 30
    assert after == pytest.approx((before + 0.25 * before[:, 1:2] * [1, 0, 0]) % 1)
    assert axis == pytest.approx(turned / np.linalg.norm(turned, axis=1, keepdims=True))


def test_strong_ones_restart_and_agree_between_ranks_on_a_grid_that_follows(pumice):
    words = (
        "domain={upper: [1, 1], cells: [32, 32], boundary: {all: open}, follow: {margin: 3}}",
        "sources.vent={shape: {sphere: 0.1}, position: [0.5, 0.2], set: {smoke: 1, velocity: [0, 1]}}",
        "bodies.ball={shape: {sphere: 0.06}, position: [0.5, 0.45], motion: static}",
        "shaping.curls={type: vorticles, strength: 2, size: 0.2, spacing: 0.05, lifetime: 0.4, source: vent}",
        "time.dt=1/24",
    )
    straight, first = pumice.run(WEAK, *words), pumice.run(WEAK, *words, "time.end=0.25")
    assert_same_run(pumice.run(WEAK, *words, "--restart", out=first.folder), straight)
    assert saved(straight)[0][:, 1].max() > 0.35
    assert saved(pumice.run(WEAK, *words, ranks=3))[0] == pytest.approx(saved(straight)[0], abs=1e-8)


@pytest.mark.parametrize(
    ("word", "status", "message"),
    [
        ("source=vent", 2, "source: there is no such entry"),
        ("spacing=0.01", 2, "spacing: it is less than a cell"),
        ("size=1.5", 2, "would meet itself"),
        ("lifetime=1e-6", 1, "lifetime is under 1/100 of a step"),
    ],
)
def test_what_cannot_work_is_named(pumice, word, status, message):
    assert message in pumice.run(WEAK, f"shaping.curls.{word}", status=status).text
