"""A look through the frames before any is drawn, so that the camera and the scale can stay still."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from pumice_insitu import glow
from pumice_insitu.camera import corners_of

from ..footage import Footage, load, spread
from ..frames import Array
from ..writing import Refusal
from .gas import field_names, in_space, read_gas

FRAMES = 24  # that are looked at, in all
SAMPLES = 2000  # from each
DENSE = 0.9  # the share of the smoke's mass that is thinner than what is drawn as dense
BRIGHT = 0.95  # the same for the glow of the hottest frame
VISIBLE = 0.05  # of that density
STRAYS = 0.02  # the share of the moving surfaces that may leave the picture on each side
OUTWARD = np.array([[-1], [1]])

Moments = list[tuple[Footage, int]]


@dataclass
class Survey:
    field: str  # empty without a gas
    low: float
    high: float
    box: Array  # what is lit: the grids, and the subject as far as it is in the domain
    subject: Array  # the points that the camera keeps in view
    bottom: float | None  # of the domain
    hot: float = 0  # the temperature that glows brightest, or 0 if nothing glows


def pick(weights: Array, count: int = SAMPLES) -> Array:
    """Indices, each as often as its weight deserves."""
    running = np.cumsum(weights, dtype=float)
    if not running.size or not running[-1] > 0:
        return np.zeros(0, int)
    return np.searchsorted(running, running[-1] * (np.arange(count) + 0.5) / count)


def bounds(points: Array) -> Array:
    return np.array([points.min(axis=0), points.max(axis=0)])


def within(points: Array, box: Array, margin: float) -> Array:
    """`margin` is a share of the box's longest side."""
    reach = margin * np.ptp(box, axis=0).max()
    inside: Array = points[((points >= box[0] - reach) & (points <= box[1] + reach)).all(axis=1)]
    return inside


def extremes(moments: Moments, name: str) -> tuple[float, float]:
    fields = (read_gas(footage, number, name).values for footage, number in moments)
    ends = np.array([(values.min(), values.max()) for values in fields])
    return float(ends.min()), float(ends.max())


def common_fields(moments: Moments) -> list[str]:
    lists = [field_names(footage) for footage in dict(moments)]
    return [name for name in lists[0] if all(name in others for others in lists)]


def choose_hot(moments: Moments, wanted: float) -> float:
    """By default only a fire glows. A few cells may be far hotter than its flames, and set no scale."""
    if not {"smoke", "temperature"} <= set(common_fields(moments)):
        if wanted > 0:
            raise Refusal("hot needs frames with both smoke and temperature; leave it out")
        return 0
    if not math.isnan(wanted):
        return wanted
    if not any("fire" in footage.deck for footage, _ in moments):
        return 0
    fields = (read_gas(footage, number, "temperature").values.ravel() for footage, number in moments)
    glowing = [values[pick(np.maximum(values - glow.DIMMEST, 0))] for values in fields]
    return max([glow.LEAST_HOT, *(float(np.quantile(values, BRIGHT)) for values in glowing if values.size)])


def choose_field(moments: Moments, wanted: str) -> str:
    """By default smoke, or if there never is any, a liquid that has no mesh, or else the speed."""
    names = common_fields(moments)
    if wanted and wanted not in names:
        remedy = f"choose from {', '.join(names)}" if names else "they have no gas"
        raise Refusal(f"the frames have no field {wanted}; {remedy}")
    if not wanted and "surface" in moments[0][0].views and moments[0][0].dimensions == 3:
        return "smoke" if "smoke" in names else ""
    usual = ("smoke", "liquid" if "liquid" in names else "velocity")
    choices = [wanted] if wanted else [name for name in usual if name in names] or names[:1]
    return next((name for name in choices[:-1] if any(extremes(moments, name))), choices[-1] if choices else "")


def choose_scale(moments: Moments, name: str) -> tuple[float, float]:
    """A few cells at a source can be far denser than the cloud, so a volume of smoke goes by where its mass is."""
    low, high = extremes(moments, name)
    if name == "smoke" and high > 0 and moments[0][0].dimensions == 3:
        fields = (np.maximum(read_gas(footage, number, name).values.ravel(), 0) for footage, number in moments)
        samples, masses = zip(*((values[pick(values)], values.sum(dtype=float)) for values in fields))
        weights = np.repeat(masses, [len(some) for some in samples])
        high = float(np.quantile(np.concatenate(samples)[pick(weights)], DENSE))
    return 0.0 if name in ("smoke", "velocity") else low, high


def sample_gas(moments: Moments, name: str, level: float, glows: bool) -> tuple[Array, Array]:
    """The bounds of the grids, and points round what shows in them."""
    boxes, points = [], []
    for footage, number in moments:
        gas = read_gas(footage, number, name)
        boxes.append(gas.box)
        shows = gas.values > level
        if glows:
            shows |= read_gas(footage, number, "temperature").values > glow.DIMMEST
        centres = gas.centres(pick(shows.ravel()))
        reach = corners_of(in_space(np.array([-gas.spacing, gas.spacing])))  # a cell's value fades to the next centre
        points.append(np.clip(centres + np.resize(reach, centres.shape), *gas.box))
    return bounds(np.vstack(boxes)), np.vstack(points)


def sample_surface(footage: Footage, number: int) -> tuple[Array, Array]:
    """Corners of the dynamic bodies and of the others, evenly by area. A plane is such another with two triangles."""
    surface = footage.surface(number)
    corners = surface.points[surface.triangles].astype(float)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    _, body, sizes = np.unique(load(surface, "id"), return_inverse=True, return_counts=True)
    is_dynamic = load(surface, "dynamic") != 0
    areas[((sizes[body] == 2) & ~is_dynamic) | ~np.isfinite(areas)] = 0
    return corners[pick(areas * is_dynamic)].reshape(-1, 3), corners[pick(areas * ~is_dynamic)].reshape(-1, 3)


def sample_solids(moments: Moments) -> Array:
    """Points on the bodies where the action is: not on a far-flung piece, nor on the far side of a terrain."""
    moving, fixed = [np.zeros((0, 3))], [np.zeros((0, 3))]
    for footage, number in moments:
        if "bodies" in footage.views:
            for points, found in zip((moving, fixed), sample_surface(footage, number)):
                points.append(found)
        elif "debris" in footage.views:
            position = load(footage.points("debris", number), "position")
            moving.append(position[pick(np.isfinite(position).all(axis=1))])
    movers, others = np.vstack(moving), np.vstack(fixed)
    if not len(movers):
        return others
    core = np.quantile(movers, [STRAYS, 1 - STRAYS], axis=0)
    return np.vstack([within(movers, core, 0.1), within(others, core, 0.3)])


def sample_liquid(moments: Moments) -> Array:
    """Points on its surface. They are dense only where it is rough, so its bounds are among them."""
    points = [np.zeros((0, 3))]
    for footage, number in moments:
        own = footage.mesh(number).points if "surface" in footage.views else points[0]
        points.append(own[np.append(pick(np.ones(len(own))), [own.argmin(0), own.argmax(0)])] if len(own) else own)
    return np.vstack(points)


def survey(runs: list[Footage], field: str, low: float, high: float, hot: float = math.nan) -> Survey:
    """For runs that are to be compared. `field` may be empty, and the numbers NaN, to have them chosen."""
    count = max(FRAMES // len(runs), 3)
    moments = [(footage, list(footage.times)[i]) for footage in runs for i in spread(len(footage.times), count)]
    hot = choose_hot(moments, hot) if field in ("", "smoke") else 0
    field, subject = "smoke" if hot else choose_field(moments, field), sample_solids(moments)
    subject = np.vstack([subject, sample_liquid(moments)])
    domains = [footage.domain for footage in runs if footage.domain is not None]
    domain = bounds(in_space(np.vstack(domains))) if domains else None
    bottom = None if domain is None else float(domain[0, 2])
    if not field and runs[0].dimensions == 2 and domain is not None:
        return Survey("", low, high, domain, corners_of(domain), bottom)
    if not field or domain is None:
        subject = subject if len(subject) and np.ptp(subject, axis=0).any() else np.array([[-1.0] * 3, [1.0] * 3])
        return Survey("", low, high, bounds(subject) + 0.01 * np.ptp(subject, axis=0).max() * OUTWARD, subject, bottom)
    chosen = choose_scale(moments, field)
    low, high = (own if math.isnan(given) else given for given, own in zip((low, high), chosen))
    high = high if high > low else low + 1
    box, cloud = sample_gas(moments, field, low + VISIBLE * (high - low), hot > 0)
    subject = np.vstack([cloud, within(subject, domain, 0.1)])
    box = bounds(np.vstack([box, np.clip(subject, *domain)]))
    if not len(subject) or np.ptp(subject, axis=0).max() < 0.1 * np.ptp(box, axis=0).max():
        subject = corners_of(box)
    return Survey(field, low, high, box, subject, bottom, hot)
