"""What can be worked out from a run's frames: the staggered velocity, its spectrum, and the particles' noise."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from .deck import face_types
from .frames import Array, Grid
from .run import Run

WALLS = ("slip", "noslip")
PARTICLES_AT_ONCE = 1 << 18


def undo_average(centres: Array, ends: tuple[str, str]) -> Array:
    """The n + 1 faces along the last axis whose means are the n centres.

    The means leave one thing open: a wave whose sign flips from face to face. A wall settles it, and so does an odd
    period. Otherwise take the smoothest answer.
    """
    cells = centres.shape[-1]
    signs = (-1.0) ** np.arange(cells + 1)
    faces: Array = np.zeros((*centres.shape[:-1], cells + 1))
    faces[..., 1:] = 2 * signs[1:] * np.cumsum(centres * signs[1:], axis=-1)
    if ends[0] in WALLS:
        return faces
    if ends[1] in WALLS:
        wave = faces[..., -1] * signs[-1]
    elif ends[0] == "periodic":
        wave = -faces[..., -1] / 2 if cells % 2 else np.mean(faces[..., :-1] * signs[:-1], axis=-1)
    else:
        order = min(cells, 4)
        pattern = np.diff(signs, order)
        wave = np.diff(faces, order) @ pattern / (pattern @ pattern)
    faces -= wave[..., None] * signs
    return faces


def faces_of(run: Run, grid: Grid) -> list[Array]:
    if grid.stride > 1:
        raise LookupError(f"{grid.path} was written with a stride, so the faces' velocities cannot be recovered")
    velocity, deck = grid["velocity"], run.deck
    return [
        np.moveaxis(undo_average(np.moveaxis(velocity[..., axis], 2 - axis, -1), face_types(deck, axis)), -1, 2 - axis)
        for axis in range(grid.dimensions)
    ]


def periodic_axes(run: Run, grid: Grid) -> list[bool]:
    deck = run.deck
    return [face_types(deck, axis)[0] == "periodic" for axis in range(grid.dimensions)]


def face_velocities(run: Run, frame: int | None = None, *, time: float | None = None) -> list[Array]:
    """u, v and in 3D w, on the faces where the solver keeps them: u is shaped [nz, ny, nx + 1], and so on."""
    return faces_of(run, run.grid(frame, time=time))


@dataclass(frozen=True)
class Spectrum:
    """`energy[n]` lies within half a shell of `wavenumber[n]`, in rad/m. Shell 0 holds the mean flow."""

    time: float
    wavenumber: Array
    energy: Array
    windowed: str  # the axes that are not periodic, such as "xz"
    highest_wavenumber: float  # along an axis; the shells beyond it hold only the corners of the lattice


def along(axis: int, values: Array) -> Array:
    """Shaped to broadcast along x, y or z of a field."""
    shaped: Array = values.reshape(-1, *[1] * axis)
    return shaped


def mode_power(faces: Array, component: int, cells: Array, periodic: list[bool]) -> Array:
    """The squared amplitudes of one component's Fourier modes, with a Hann window along axes that are not periodic."""
    values = np.delete(faces, -1, axis=2 - component)
    window: Array = np.ones(values.shape)
    for axis, count in enumerate(cells):
        if not periodic[axis] and count > 1:
            window *= along(axis, np.sin(np.pi * (np.arange(count) + (axis != component) / 2) / count) ** 2)
    mean = np.average(values, weights=window**2)  # left in, the window would spread it over the first shells
    power: Array = abs(np.fft.rfftn((values - mean) * window)) ** 2 / (window**2).sum()
    power[..., 1 : (cells[0] + 1) // 2] *= 2  # each stands for its conjugate too
    power[0, 0, 0] += mean**2 * values.size
    return power


def energy_spectrum(run: Run, frame: int | None = None, *, time: float | None = None) -> Spectrum:
    """The kinetic energy in shells of wavenumber, 2 pi over the longest side wide. It sums to `kinetic_energy`."""
    grid = run.grid(frame, time=time)
    periodic = periodic_axes(run, grid)
    power = sum(mode_power(faces, axis, grid.cells, periodic) for axis, faces in enumerate(faces_of(run, grid)))
    squares: Array = np.zeros(np.shape(power))
    for axis, (count, spacing) in enumerate(zip(grid.cells, grid.spacing)):
        frequencies = np.fft.fftfreq(count, spacing) if axis else np.fft.rfftfreq(count, spacing)
        squares += along(axis, 2 * np.pi * frequencies) ** 2
    width = 2 * np.pi / max(grid.cells * grid.spacing)
    energy = np.bincount(np.floor(np.sqrt(squares) / width + 0.5 + 1e-9).astype(int).ravel(), np.ravel(power))
    diagnostics = run.diagnostics
    total = diagnostics["kinetic_energy"][np.argmin(abs(diagnostics["time"] - grid.time))]
    return Spectrum(
        time=grid.time,
        wavenumber=width * np.arange(len(energy)),
        energy=energy * (total / energy.sum() if energy.any() else 0),
        windowed="".join(name for name, wraps in zip("xyz", periodic) if not wraps),
        highest_wavenumber=float(np.pi / min(grid.spacing)),
    )


def spline_weights(place: Array, quadratic: bool) -> list[tuple[Array, Array]]:
    """The lattice points round each place, and their weights."""
    base = np.floor(place + quadratic / 2).astype(int)
    f = place - base
    if quadratic:
        return [(base - 1, (0.5 - f) ** 2 / 2), (base, 0.75 - f**2), (base + 1, (0.5 + f) ** 2 / 2)]
    return [(base, 1 - f), (base + 1, f)]


def interpolate(faces: Array, component: int, places: Array, periods: Array, quadratic: bool) -> Array:
    """`places` are in cells. Indices wrap round at `periods`."""
    stencils = [spline_weights(place - (axis != component) / 2, quadratic) for axis, place in enumerate(places.T)]
    total: Array = np.zeros(len(places))
    for corner in itertools.product(*stencils):
        index = [nodes % period for (nodes, _), period in zip(corner, periods)]
        total += faces[(0, *index[::-1])[-3:]] * np.prod([weight for _, weight in corner], axis=0)
    return total


def clear_cells(grid: Grid, periodic: list[bool]) -> Array:
    """Whether each cell and all its neighbours are free of solids and within the domain."""
    clear: Array = grid["solid"] == 0
    for axis, wraps in enumerate(periodic):
        clear = clear & np.roll(clear, 1, 2 - axis) & np.roll(clear, -1, 2 - axis)
        if not wraps:
            np.moveaxis(clear, 2 - axis, 0)[[0, -1]] = False
    return clear


def particle_noise(run: Run, frame: int | None = None, *, time: float | None = None) -> float:
    """The root mean square of a particle's velocity less the grid's at its place, in m/s.

    The grid's is interpolated from the faces with the run's own kernel, so PIC has next to none. Particles within a
    cell of a solid or of the domain's ends are left out, since frames lack the ghost values. With none left it is NaN.
    """
    grid, particles = run.grid(frame, time=time), run.particles(frame, time=time)
    periodic, faces = periodic_axes(run, grid), faces_of(run, grid)
    quadratic = run.deck["gas"].get("flip", {}).get("kernel") == "quadratic"
    places = (particles["position"][:, : grid.dimensions] - grid.lower) / grid.spacing
    cells = np.clip(places.astype(int), 0, grid.cells - 1)
    kept = clear_cells(grid, periodic)[(0, *cells.T[::-1])[-3:]]
    places, velocity = places[kept], particles["velocity"][kept]
    squares = 0.0
    for start in range(0, len(places), PARTICLES_AT_ONCE):
        some = slice(start, start + PARTICLES_AT_ONCE)
        for axis, component in enumerate(faces):
            periods = grid.cells + [own == axis and not wraps for own, wraps in enumerate(periodic)]
            squares += (
                (velocity[some, axis] - interpolate(component, axis, places[some], periods, quadratic)) ** 2
            ).sum()
    return float(np.sqrt(squares / len(places))) if len(places) else float("nan")
