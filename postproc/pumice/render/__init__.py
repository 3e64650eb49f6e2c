"""Pictures and a film of a run's frames, or a contact sheet of a study's, in DIR/render/.

The drawing is that of the built-in Catalyst picture, in the package pumice_insitu.
"""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pumice_insitu import display
from pumice_insitu.failure import UsageError
from pumice_insitu.settings import Settings, settings_from
from pumice_insitu.startup import load_simple

from ..footage import Footage, reading, spread
from ..run import VIEWS
from ..study import Member, Study
from ..writing import Refusal, claim
from .film import can_film, natural_rate, write_film
from .gas import field_names
from .sheet import Layout, write_sheet
from .survey import survey

__all__ = ["render"]

DRAWN = (*VIEWS, "volume")
FILM, SHEET = "film.mp4", "sheet.png"
TILE = {"width": 480, "height": 270}
COLUMNS, MOST_ROWS = 4, 8  # a larger study shows only each member's last frame

Parameters = dict[str, Any]


def as_value(name: str, text: str) -> float | str:
    with contextlib.suppress(ValueError):
        return text if name == "field" else float(text)
    return text


def read_words(words: Iterable[str]) -> Parameters:
    given = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals:
            raise Refusal(f"render takes one folder, and {word} is not NAME=VALUE; write pumice render DIR zoom=1.5")
        given[name] = as_value(name, text)
    return given


def from_deck(footage: Footage) -> Parameters:
    """Those of the run's built-in picture, but for its framing, and for a field that was not stored."""
    insitu = footage.deck.get("insitu", {})
    own = {} if "script" in insitu else insitu.get("parameters", {})
    dropped = ["zoom", "aim"]
    if "field" in own and own["field"] not in field_names(footage):
        dropped += ["field", "low", "high"]
    return {name: as_value(name, text) for name, text in own.items() if name not in dropped}


def choose_settings(footage: Footage, given: Parameters, defaults: Parameters) -> Settings:
    inherited = from_deck(footage)
    if given.get("field", inherited.get("field")) != inherited.get("field"):
        inherited = {name: value for name, value in inherited.items() if name not in ("low", "high")}
    return settings_from(inherited | defaults | given)


def start_paraview() -> None:
    """It takes seconds, so it comes after all that can be refused."""
    display.provide("render")
    load_simple()


def with_progress(numbers: list[int]) -> Iterator[int]:
    for done, number in enumerate(numbers):
        if sys.stderr.isatty():
            print(f"picture {done + 1} of {len(numbers)}", end="\r", file=sys.stderr)
        yield number


def render_run(footage: Footage, given: Parameters, target: Path) -> str:
    rate = given.pop("fps", None)
    if rate is not None and (isinstance(rate, str) or not 0.1 <= rate <= 240):
        raise Refusal(f"fps must be a number from 0.1 to 240, not {rate}")
    settings = choose_settings(footage, given, {})
    seen = survey([footage], settings.field, settings.low, settings.high, settings.hot)
    start_paraview()
    from .studio import Studio

    pictures = {number: target / f"picture_{number:05}.png" for number in footage.times}
    has_film = len(pictures) > 1 and can_film()
    claim(target, [path.name for path in pictures.values()] + [FILM] * has_film)
    studio = Studio(settings, seen, footage.views)
    for number in with_progress(list(pictures)):
        studio.draw(footage, number, pictures[number])
    if has_film:
        write_film(pictures.values(), rate or natural_rate(footage), target / FILM)
    if len(pictures) == 1:
        return f"Wrote {pictures.popitem()[1]}"
    return f"Wrote {len(pictures)} pictures{f' and {FILM}' * has_film} into {target}"


def open_members(study: Study, frames: str | None, views: str | None) -> dict[int, Footage]:
    """By place, those that have frames."""
    opened, faults = {}, []
    for place, member in enumerate(study.members):
        try:
            opened[place] = Footage(member.folder, frames, views, DRAWN)
        except Refusal as fault:
            faults.append(str(fault))
    if not opened:
        raise Refusal(faults[0] if faults else f"{study.folder} has no members")
    for text in faults:
        print(f"warning: left out of the sheet: {text}", file=sys.stderr)
    return opened


def heading(member: Member, has_frames: bool) -> str:
    if member.status != "finished":
        return f"{member.label} ({member.status})"
    return member.label if has_frames else f"{member.label} (no frames)"


def choose_tiles(footage: Footage, frames: str | None, members: int) -> list[int]:
    """By default without the first frame, which seldom differs between members."""
    numbers = list(footage.times)
    if frames is not None:
        return numbers
    return [numbers[index] for index in spread(len(numbers), COLUMNS + 1)[-COLUMNS if members <= MOST_ROWS else -1 :]]


def render_study(study: Study, given: Parameters, frames: str | None, views: str | None, target: Path) -> str:
    """Members of one kind share their camera and their scale, so that they can be compared."""
    opened = open_members(study, frames, views)
    kinds: dict[tuple[object, ...], list[int]] = {}
    for place, footage in opened.items():
        kinds.setdefault((footage.dimensions, *footage.views), []).append(place)
    plans = []
    for places in kinds.values():
        settings = choose_settings(opened[places[0]], given, TILE)
        settings = settings if field_names(opened[places[0]]) else replace(settings, field="")
        seen = survey([opened[place] for place in places], settings.field, settings.low, settings.high, settings.hot)
        plans.append((places, settings, seen))
    shown = {place: choose_tiles(footage, frames, len(study.members)) for place, footage in opened.items()}
    layout = Layout(len(study.members), max(map(len, shown.values())), (settings.width, settings.height))
    start_paraview()
    from .studio import Studio

    claim(target, [SHEET])
    rows: list[tuple[str, list[Path]]] = [
        (heading(member, place in opened), []) for place, member in enumerate(study.members)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for places, settings, seen in plans:
            studio = Studio(settings, seen, opened[places[0]].views, max(settings.height // 22, 8))
            for place in places:
                for number in shown[place]:
                    rows[place][1].append(path := Path(scratch, f"{place}_{number}.png"))
                    studio.draw(opened[place], number, path)
        write_sheet(rows, layout, target / SHEET)
    return f"Wrote {target / SHEET}"


def render(
    folder: str | os.PathLike[str], parameters: Iterable[str] = (), frames: str | None = None, views: str | None = None
) -> str:
    """`pumice render`, with its NAME=VALUE words and options. Says what it wrote. Raises Refusal or OSError."""
    source, given = Path(folder), read_words(parameters)
    try:
        if not (source / "study.json").exists():
            return render_run(Footage(source, frames, views, DRAWN), given, source / "render")
        with reading(source / "study.json"):
            study = Study(source)
        return render_study(study, given, frames, views, source / "render")
    except UsageError as error:
        raise Refusal(str(error)) from error
