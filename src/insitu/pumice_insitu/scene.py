"""Draws the built-in picture, for Catalyst in a run and for `pumice render` after it.

In 3D it shows smoke as a volume, with bodies, debris, a liquid and a floor, all in one light. In 2D, a colour map.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from paraview import simple

from . import glow, stage, water
from .camera import Camera, direction
from .debris import Debris
from .failure import UsageError
from .light import Array, Light
from .rays import Rays
from .settings import TINTS, Settings

DRAWN = ("grid", "bodies", "debris", "surface", "whitewater")
TEXT_COLOUR = [0.8, 0.82, 0.86]


def data_of(producer: Any) -> Any:
    return producer.GetClientSideObject().GetOutputDataObject(0)


def usual_fields(names: list[str], shows_surface: bool = False) -> list[str]:
    """Of these, the first that has ever been other than 0 is shown. A fire may have no smoke, but still glows in it."""
    fallback = [] if shows_surface or "flame" in names else ["liquid" if "liquid" in names else "velocity"]
    return [name for name in ["smoke", *fallback] if name in names]


class Scene:
    """`channels` are producers of some of DRAWN. `memory` keeps the scale and the camera."""

    def __init__(
        self, comm: Any, settings: Settings, channels: dict[str, Any], memory: dict[str, Any], text_size: int = 0
    ) -> None:
        simple._DisableFirstRenderCameraReset()
        self.comm, self.settings, self.channels, self.memory = comm, settings, channels, memory
        self.layers: dict[str, tuple[Any, Any]] = {}  # a producer of our own, and its display
        self.extremes: dict[str, Array] = memory.setdefault("picture_extremes", {})  # of each field, so far
        self.extremes.update({name: np.array(pair) for name, pair in self.extremes.items()})
        self.box: Array = None  # lower and upper corner of what the camera sees
        self.first_box: Array = None
        self.subject: Array = None
        self.hot = 0.0  # the temperature that glows brightest, or 0 if nothing glows
        self.bottom: float | None = None  # of the domain
        if "picture_boxes" in memory:
            self.box, self.first_box = np.array(memory["picture_boxes"])
        self.view = simple.CreateView(
            "RenderView",
            UseColorPaletteForBackground=False,
            Background=stage.BACKGROUND.tolist(),
            OrientationAxesVisibility=False,
            UseFXAA=True,
        )
        self.view.ViewSize = self.size = [self.settings.width, self.settings.height]
        self.rays = Rays(self.view.GetRenderer())
        self.caption = simple.Text()
        self.caption_size = text_size or max(self.settings.height // 40, 8)
        simple.Show(self.caption, self.view, Color=TEXT_COLOUR, FontSize=self.caption_size)

    def hold_still(self, box: Array, subject: Array) -> None:
        """Lights this box in every frame, and frames these points as closely as it can; for None, the whole box."""
        self.box, self.subject = box.copy(), subject

    def draw(self, time: float, file: str) -> None:
        name, field = self._field() if "grid" in self.channels else ("", None)
        bodies = stage.Bodies(data_of(self.channels["bodies"])) if "bodies" in self.channels else None
        debris = Debris(data_of(self.channels["debris"]), self.settings.chips) if "debris" in self.channels else None
        heat = self._heat(name) if field else None
        if self.subject is None and bodies and "grid" not in self.channels:
            self._frame(bodies)
        if self.box[0, 2] == self.box[1, 2]:
            self._draw_flat(name, heat, bodies, debris)
        else:
            self._draw_solid(name, field, heat, bodies, debris)
        self.caption.Text = f" t = {time:.4g} s" + (f"    {name}" if name not in ("", "smoke") else "")
        if not simple.SaveScreenshot(file, self.view, ImageResolution=self.size, CompressionLevel="3"):
            raise UsageError(f"{file} could not be written; is the disk full?")

    def _field(self) -> tuple[str, stage.Field | None]:
        image = data_of(self.channels["grid"])
        cells = np.max(self.comm.allgather(image.GetExtent()[1::2]), axis=0)
        names = [image.GetCellData().GetArrayName(i) for i in range(image.GetCellData().GetNumberOfArrays())]
        names = [name for name in names if name != "vtkGhostType"]
        if self.settings.field not in ("", *names):
            raise UsageError(f"parameters.field must be one of {', '.join(names)}, not {self.settings.field}")
        shows_surface = "surface" in self.channels and cells[2] > 0
        choices = [self.settings.field] if self.settings.field else usual_fields(names, shows_surface)
        if shows_surface and not choices:
            return "", None
        fields = []
        for name in choices or names[:1]:
            fields.append((name, stage.Field(image, cells, name)))
            values, so_far = fields[-1][1].values, self.extremes.get(name, [math.inf, -math.inf])
            self.extremes[name] = self._span([values.min(initial=so_far[0]), values.max(initial=so_far[1])])
            if self.extremes[name].any():
                return fields[-1]
        return fields[0]

    def _heat(self, name: str) -> stage.Field | None:
        """Levels of glow. Only smoke glows, and unless `hot` is given, only in a run with a fire."""
        image, hot = data_of(self.channels["grid"]), self.settings.hot
        has_temperature, has_fire = (image.GetCellData().HasArray(wanted) for wanted in ("temperature", "flame"))
        if name != "smoke" or not has_temperature or hot == 0 or (math.isnan(hot) and not has_fire):
            return None
        heat = stage.Field(image, np.max(self.comm.allgather(image.GetExtent()[1::2]), axis=0), "temperature")
        so_far = self.extremes.get("glow", [0, glow.LEAST_HOT])
        self.extremes["glow"] = self._span([0, heat.values.max(initial=so_far[1])])
        self.hot = float(self.extremes["glow"][1]) if math.isnan(hot) else hot
        heat.values = glow.level_of(heat.values, self.hot)
        return heat

    def _span(self, pair: Any) -> Array:
        """Collective. The least of the ranks' first values, and the greatest of their second."""
        pairs = np.array(self.comm.allgather(pair), float)
        return np.array([pairs[:, 0].min(axis=0), pairs[:, 1].max(axis=0)])

    def _range(self, name: str) -> tuple[float, float]:
        low, high = (0.0, self.extremes[name][1]) if name in ("smoke", "velocity") else self.extremes[name]
        low = low if math.isnan(self.settings.low) else self.settings.low
        high = high if math.isnan(self.settings.high) else self.settings.high
        return float(low), float(high if high > low else low + 1)

    def _frame(self, bodies: stage.Bodies) -> None:
        """Where the bodies have been, up to a few times their first extent."""
        points = bodies.corners(~bodies.is_plane).reshape(-1, 3)
        box = self._span([points.min(axis=0, initial=math.inf), points.max(axis=0, initial=-math.inf)])
        box = box if np.isfinite(box).all() else np.array([[-1.0] * 3, [1.0] * 3])
        box += 0.05 * np.ptp(box, axis=0).max() * np.array([[-1], [1]])
        if self.box is None:
            self.box = self.first_box = box
        reach = 3 * np.ptp(self.first_box, axis=0).max()
        box = np.clip(box, self.first_box[0] - reach, self.first_box[1] + reach)
        self.box = np.array([np.minimum(self.box[0], box[0]), np.maximum(self.box[1], box[1])])
        self.memory["picture_boxes"] = [self.box, self.first_box]

    def _coloured_groups(self, bodies: stage.Bodies) -> list[int]:
        """Dynamic bodies, or if there are none, all but planes."""
        for chosen in (bodies.is_dynamic, ~bodies.is_plane):
            groups = set().union(*self.comm.allgather(np.unique(bodies.groups[chosen]).tolist()))
            if groups:
                return sorted(groups)
        return []

    def _show(self, name: str, data: Any, whole_extent: list[int] | None = None) -> Any:
        """Puts the data in the view, and returns its display. Surfaces show their array "colour" as it is."""
        producer, display = self.layers.get(name) or (simple.PVTrivialProducer(), None)
        producer.GetClientSideObject().SetOutput(data)
        if whole_extent:
            producer.WholeExtent = whole_extent
        producer.SMProxy.MarkModified(producer.SMProxy)
        if display is None:
            display = simple.Show(producer, self.view)
            if not whole_extent:
                display.ColorArrayName = ["POINTS", "colour"]
                display.LookupTable = simple.GetColorTransferFunction("colour")
                display.MapScalars, display.Ambient, display.Diffuse = False, 1, 0
            self.layers[name] = producer, display
        return display

    def _draw_solid(
        self,
        name: str,
        field: stage.Field | None,
        heat: stage.Field | None,
        bodies: stage.Bodies | None,
        debris: Debris | None,
    ) -> None:
        floor = self._floor_height(bodies)
        if floor is not None and not field:
            self.box[0, 2] = floor
        longest = np.ptp(self.box, axis=0).max()
        margin = 0.45 * longest * np.array([1, 1, 0])  # room for shadows on the floor
        sun = direction(self.settings.azimuth - 65, 52)
        light = Light(self.box[0] - margin, self.box[1] + margin, sun, math.prod(self.size))
        extinction = self.settings.opacity / longest
        if field:
            low, high = self._range(name)
            field.values = np.clip((field.values - low) / (high - low), 0, 1)
            paleness = self._add_vapour(field) if name == "smoke" else None
            field.cast_shadow(light, extinction)
        if bodies:
            light.add_triangles(bodies.corners(~bodies.is_plane))
        if debris:
            debris.cast_shadow(light)
        light.shine(self.comm)

        camera = Camera(self.settings, self.box, self.subject)
        self._look_through(camera)
        if field:
            tint = "white" if paleness else self._tint(name)
            self._show_smoke(field.lit_volume(light, heat, paleness), field, tint, extinction, camera.pixel)
        if "surface" in self.channels:
            self._show("surface", water.Water(data_of(self.channels["surface"])).lit(light, camera.back))
        if "whitewater" in self.channels:
            specks = data_of(self.channels["whitewater"])
            self._show("whitewater", water.lit_whitewater(specks, light, camera.back, camera.pixel, longest / 250))
        if bodies:
            display = self._show("bodies", bodies.lit_surface(self._coloured_groups(bodies), light, camera.back))
            display.BackfaceRepresentation = "Cull Backface"  # so that a plane does not hide what is behind it
        if debris:
            self._show("debris", debris.lit(light, camera.back, camera.pixel))
        if floor is not None and self.settings.elevation > 0:
            display = self._show("floor", stage.floor_sheet(light, floor, self.comm.rank == 0))
            display.InterpolateTextures = True
            display.GetClientSideObject().GetActiveRepresentation().SetTexture(stage.floor_texture(light, floor))

    def _tint(self, name: str) -> str:
        return self.settings.tint or ("soot" if self.hot else "water" if name == "liquid" else "white")

    def _add_vapour(self, smoke: stage.Field) -> stage.Field | None:
        """Steam and mist join the smoke. They are white, so this returns its tint as a factor of brightness."""
        image = data_of(self.channels["grid"])
        vapours = [name for name in water.VAPOURS if image.GetCellData().HasArray(name)]
        if not vapours:
            return None
        fields = [stage.Field(image, smoke.cells, name) for name in vapours]
        vapour = sum(water.VAPOURS[name] * np.maximum(field.values, 0) for name, field in zip(vapours, fields))
        dark = np.mean(TINTS[self._tint("smoke")]) ** (2 / 3)
        fields[0].values = dark + (1 - dark) * vapour / (vapour + smoke.values + 1e-6)
        smoke.values = np.minimum(smoke.values + vapour, 1)
        return fields[0]

    def _floor_height(self, bodies: stage.Bodies | None) -> float | None:
        """The highest level plane, else the domain's bottom."""
        own = bodies.corners(bodies.is_ground)[..., 2].max(initial=-math.inf) if bodies else -math.inf
        ground = float(max(self.comm.allgather(own)))
        return ground if ground > -math.inf else self.bottom

    def _show_smoke(self, image: Any, field: stage.Field, tint: str, extinction: float, pixel: float) -> None:
        is_new = "smoke" not in self.layers
        self.rays.load(image, self.settings.opacity, math.inf if self.settings.sharp else pixel)
        display = self._show("smoke", image, [end for n in field.cells for end in (0, int(n) - 1)])
        colours = stage.smoke_colours(TINTS[tint], self.hot)
        if not is_new:
            display.LookupTable.RGBPoints = colours
        else:
            unit = float(field.spacing.min())
            levels = np.linspace(0, 1, 33)
            points = [[x, 1 - math.exp(-extinction * unit * x), 0.5, 0] for x in levels]
            display.ColorArrayName = ["POINTS", "brightness"]
            display.LookupTable = simple.CreateLookupTable(RGBPoints=colours, ColorSpace="RGB")
            display.ScalarOpacityFunction = simple.CreatePiecewiseFunction(Points=np.ravel(points).tolist())
            display.ScalarOpacityUnitDistance = unit
            display.UseSeparateOpacityArray = True
            display.OpacityArrayName = ["POINTS", "density"]
            display.Representation = "Volume"
            for volume in self.view.GetRenderer().GetVolumes():
                volume.GetProperty().SetScalarOpacityUnitDistance(1, unit)  # ParaView sets only the first array's

    def _look_through(self, camera: Camera) -> None:
        self.view.CameraFocalPoint = camera.focus.tolist()
        self.view.CameraPosition = camera.position.tolist()
        self.view.CameraViewUp = camera.up.tolist()
        self.view.CameraViewAngle = camera.view_angle

    def _show_map(self, name: str, is_fire: bool) -> None:
        if "map" not in self.layers:
            on_points = simple.CellDatatoPointData(Input=self.channels["grid"])
            self.layers["map"] = on_points, simple.Show(on_points, self.view, Representation="Surface")
        display = self.layers["map"][1]
        colours = simple.GetColorTransferFunction("map")
        colours.ApplyPreset("bone_Matlab" if name in ("smoke", "liquid") else "Inferno (matplotlib)", True)
        colours.RescaleTransferFunction(*self._range(name))
        name = "temperature" if is_fire else name
        if is_fire:
            colours.RGBPoints, colours.ColorSpace = stage.fire_colours(self.hot), "RGB"
        display.ColorArrayName, display.LookupTable = ["POINTS", name], colours
        display.Ambient, display.Diffuse = 1, 0
        bar = simple.GetScalarBar(colours, self.view)
        bar.Title, bar.ComponentTitle, bar.Visibility = name, "", True
        bar.TitleColor = bar.LabelColor = TEXT_COLOUR
        bar.TitleFontSize = bar.LabelFontSize = bar.ScalarBarThickness = self.caption_size
        bar.RangeLabelFormat = bar.LabelFormat = "%.3g"

    def _draw_flat(
        self, name: str, heat: stage.Field | None, bodies: stage.Bodies | None, debris: Debris | None
    ) -> None:
        centre, size = self.box.mean(axis=0), np.ptp(self.box, axis=0)
        if name:
            self._show_map(name, bool(heat) and (not self.settings.field or self.settings.hot > 0))
        if bodies:
            self._show("bodies", bodies.flat_surface(self._coloured_groups(bodies), 0.01 * size.max()))
        centre[1] += (self.settings.aim - 0.5) * size[1]
        self.view.CameraParallelProjection = True
        self.view.CameraFocalPoint = centre.tolist()
        self.view.CameraPosition = (centre + [0, 0, 2 * size.max()]).tolist()
        self.view.CameraViewUp = [0, 1, 0]
        across = size[0] * self.settings.height / self.settings.width
        self.view.CameraParallelScale = max(0.56 * size[1], 0.68 * across) / self.settings.zoom
        if debris:
            pixel = 2 * self.view.CameraParallelScale / self.settings.height
            display = self._show("debris", debris.lit(None, np.array([0, 0, 1]), pixel))
            display.Position = [0, 0, 0.02 * size.max()]
