"""Reversed destruction: each piece in its own time, off its path, and exactly home."""

import numpy as np
import pytest
from caches import FPS, box, hinging, joined, moved, post, read_obj, refused, write_cache

FRAMES = 25  # one second
PLAIN = "{reverse: {delay: 0, ease_in: 0, ease_out: 0, noise: none}}"


def scattering(frame, count=5, start=0):
    """Piece i leaves along x at 10 + i m/s, turning; the last rests."""
    time = max(frame - start, 0) / FPS
    return [moved(box((0, 2 * i, 0)), ((10 + i) * time, 0, 0), (0, 3 * time, 0)) for i in range(count)] + [
        box((0, -2, 0))
    ]


@pytest.fixture
def cache(pumice):
    return write_cache(pumice, scattering, FRAMES)


def test_without_delay_easing_or_noise_it_is_plain_reversal(pumice, cache):
    result = post(pumice, cache, PLAIN, ranks=2)
    for frame in range(FRAMES):
        assert result.frame(frame).points == pytest.approx(joined(scattering(FRAMES - 1 - frame))[0], abs=2e-7)
    assert result.track("velocity")[:, 0, 0] == pytest.approx(-10, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_pieces_land_exactly_and_each_in_its_own_time(pumice, cache, seed):
    result = post(pumice, cache, "{reverse: {}}", f"seed={seed}")
    assert len(result.files()) == FRAMES
    assert (result.frame(-1).points == read_obj(pumice.folder / "in/wall_0.obj").points).all()
    assert result.frame(0).points == pytest.approx(joined(scattering(FRAMES - 1))[0], abs=2e-7)
    places = result.track()
    assert len({np.flatnonzero(path[:, 0] != path[-1, 0])[-1] for path in places.swapaxes(0, 1)[:5]}) > 1
    assert np.abs(places[:, :5, 1:] - places[-1, :5, 1:]).max() > 0.3, "the noise takes them aside"
    lowest = min(result.frame(frame).points[:, 2].min() for frame in range(FRAMES))
    assert lowest > -np.sqrt(0.5) - 1e-6, "but no lower than their corners go anyway"
    assert (places[:, 5] == places[0, 5]).all(), "a piece at rest stays there"
    assert np.linalg.norm(np.diff(places[-2:], axis=0), axis=2).max() < 0.5, "and none jumps home"


@pytest.mark.parametrize("seed", range(3))
def test_the_noise_takes_no_corner_into_the_floor(pumice, seed):
    def toppling(frame):
        planks = [
            moved(box((frame / 4, 2 * i, 0), (0.1, 1, 2)), turn=(0, min(frame / 12, np.pi / 2), 0)) for i in range(6)
        ]
        return [moved(plank, (0, 0, -plank[0][:, 2].min())) for plank in planks]

    result = post(pumice, write_cache(pumice, toppling, FRAMES), "{reverse: {}}", f"seed={seed}")
    assert min(result.frame(frame).points[:, 2].min() for frame in range(FRAMES)) > -0.01


def test_delay_duration_and_easing_are_expressions_of_each_piece(pumice, cache):
    words = (
        "reverse.delay=y/8",
        "reverse.duration=2",
        "reverse.ease_in=piece",
        "reverse.ease_out=1",
        "reverse.where=moved",
    )
    result = post(pumice, cache, PLAIN, *words, format="hdf", ranks=3)
    assert result["time"] == pytest.approx(np.arange(3 * FPS + 1) / FPS)
    for i in range(5):
        share = np.clip((result["time"] - i / 4) / 2, 0, 1)
        eased = share ** (1 + i) / (share ** (1 + i) + (1 - share) ** 2)
        assert result.track()[:, i, 0] == pytest.approx((10 + i) * (1 - eased), abs=1e-5)


def test_a_piece_that_broke_off_late_lands_softly(pumice):
    cache = write_cache(pumice, lambda frame: scattering(frame, 1, start=12), FRAMES)
    x = post(pumice, cache, PLAIN, "reverse.ease_in=1", "reverse.ease_out=1", format="hdf").track()[:, 0, 0]
    share = np.minimum(np.arange(FRAMES) / 12, 1)
    wanted = 5 * (1 - share) ** 2 / (share**2 + (1 - share) ** 2)
    is_sure = (wanted > 10 / FPS) | (wanted == 0)  # the cache does not say when in its first interval the piece set off
    assert x[is_sure] == pytest.approx(wanted[is_sure], abs=1e-5) and 0 < x[11] <= wanted[11]


def test_the_noise_has_its_amplitude_and_no_divergence(pumice):
    step, homes = 0.01, np.random.default_rng(0).uniform(0, 100, (100, 1, 3))
    stars = (homes + step * np.vstack([np.eye(3), -np.eye(3)])).reshape(-1, 3)
    cache = write_cache(pumice, lambda frame: [box(at + (50 * frame, 0, 0), (0.001,) * 3) for at in stars], 3)
    result = post(pumice, cache, PLAIN, "reverse.noise={amplitude: 2, size: 10}", "gravity=[0, 0, 0]", format="hdf")
    shifts = (result.track()[1] - stars - (50, 0, 0)).reshape(-1, 2, 3, 3)
    gradients = (shifts[:, 0] - shifts[:, 1]) / (2 * step)
    assert np.sqrt(np.mean(np.sum(shifts**2, axis=-1))) == pytest.approx(2, rel=0.1)
    assert np.abs(np.trace(gradients, axis1=1, axis2=2)).max() < 0.002 < 0.5 < np.abs(gradients).max()


def test_reversing_twice_gives_the_cache_again(pumice, cache):
    result = post(pumice, cache, f"{PLAIN}, {PLAIN}", format="hdf")
    assert result.track() == pytest.approx(result.transforms()[..., :3], abs=1e-12)


def test_a_reversed_tear_heals(pumice):
    cache = write_cache(pumice, hinging, 12)
    forward, backward = (post(pumice, cache, "{tear: {threshold: 0.2}}" + more) for more in ("", ", " + PLAIN))
    assert backward["springs"].tolist() == forward["springs"][::-1].tolist() and len(set(forward["springs"])) == 3
    assert backward.frame(3).points == pytest.approx(forward.frame(8).points, abs=1e-7)


def test_times_that_cannot_work_are_refused(pumice, cache):
    assert "give a `duration`" in refused(pumice, cache, "{reverse: {delay: y + 2}}", ranks=2)
    assert "frames" in refused(pumice, cache, "{reverse: {duration: 1e9}}")
    assert "one frame" in refused(pumice, "in/wall_3.obj", "{reverse: {}}")
