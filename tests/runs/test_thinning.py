"""Frames with a choice of views and fields, a stride and compression."""

import numpy as np
import pytest
from restarts import datasets

DECK = """
time: {steps: 1, dt: 0.05}
domain: {upper: [2, 1, 1], cells: [37, 7, 6]}
pressure: {tolerance: 1e-12}
gas: {method: flip, initial: {smoke: x < 0.7, velocity: [0, 0, sin(3*x)]}}
bodies: {ball: {shape: {sphere: 0.2}, position: [1.5, 0.5, 0.5]}}
output: {every: 1, precision: double}
"""


@pytest.fixture(scope="module")
def full(module_pumice):
    return module_pumice.run(DECK, ranks=3)


def test_compression_loses_nothing(pumice, full):
    packed = pumice.run(DECK, "output.compression=1", ranks=3)
    for plain, small in zip(full.frames("*"), packed.frames("*"), strict=True):
        np.testing.assert_equal(datasets(small), datasets(plain))
    assert packed.frames("particles")[0].stat().st_size < 0.7 * full.frames("particles")[0].stat().st_size


@pytest.mark.parametrize(("stride", "ranks"), [(2, 2), (20, 3)])
def test_a_stride_keeps_every_nth_cell_and_the_same_particles(pumice, full, stride, ranks):
    thin = pumice.run(DECK, f"output.stride={stride}", "output.compression=9", ranks=ranks)
    for name in ("velocity", "smoke", "solid"):
        assert thin.field(name) == pytest.approx(full.field(name)[::stride, ::stride, ::stride], abs=1e-9)
    first, last = (set(thin.dataset("particles", "VTKHDF/PointData/id", frame)) for frame in (0, 1))
    everyone = [set(full.dataset("particles", "VTKHDF/PointData/id", frame)) for frame in (0, 1)]
    assert first & everyone[1] == last & everyone[0]
    expected = len(everyone[0]) / stride**3
    assert len(first) == pytest.approx(expected, abs=4 * expected**0.5)


def test_only_the_chosen_views_and_fields_are_written(pumice, full):
    some = pumice.run(DECK, "output.fields=[smoke]", "output.views=[grid, particles]", ranks=3)
    assert not some.frames("bodies") and not (some.folder / "bodies.hdf.series").exists()
    assert np.array_equal(some.field("smoke"), full.field("smoke"))
    names = {name for path in some.frames("*") for name in datasets(path) if "Data/" in name}
    assert names == {"VTKHDF/CellData/smoke", "VTKHDF/PointData/smoke", "VTKHDF/PointData/id"}
    assert "warning" not in pumice.call("report", some.folder)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["output.fields=[smoke, density]"], "output.fields[1]: frames have no field density; use velocity, pressure"),
        (["output.fields=[]"], "output.fields: the list is empty"),
        (["output.views=[particles]", "gas.method=eulerian"], "output.views[0]: this run has no particles"),
    ],
)
def test_what_is_not_there_is_refused(pumice, words, message):
    assert message in pumice.run(DECK, *words, status=2).text
