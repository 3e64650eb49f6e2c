"""Frames in the formats of other programs. Each format has a folder of its own in DIR/export/."""

from __future__ import annotations

import os
from pathlib import Path

from ..footage import Footage
from ..writing import Refusal
from . import obj, usd, vdb

__all__ = ["export"]


def export(
    folder: str | os.PathLike[str],
    format: str | None,
    *,
    frames: str | None = None,
    views: str | None = None,
    fields: str | None = None,
    threshold: str | float | None = None,
) -> Path:
    """`pumice export`, with its options. Returns the folder that it wrote. Raises Refusal or OSError."""
    run = Path(folder)
    if format not in ("vdb", "usd", "obj"):
        raise Refusal(
            f"{f'there is no format {format}' if format else 'export needs a format'}; give --format vdb, usd or obj"
        )
    if (run / "study.json").exists():
        raise Refusal(f"{run} holds a study; export one of its runs, which are its subfolders")
    target = run / "export" / format
    if format == "vdb":
        vdb.write(Footage(run, frames, views, ["grid", "volume"]), target, fields, threshold)
    elif fields is not None or threshold is not None:
        raise Refusal("--fields and --threshold apply only to --format vdb; leave them out")
    elif format == "obj":
        obj.write(Footage(run, frames, views, ["bodies", "debris", "particles", "surface", "whitewater"]), target)
    else:
        usd.write(Footage(run, frames, views), target, run / "export" / "vdb")
    return target
