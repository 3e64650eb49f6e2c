"""Writing into a run's folder: files appear whole, and those that pumice did not write are never replaced."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .formats import FormatError

# Lists the files that a command wrote beside it, so that the next one or `--force` removes those and no others.
MANIFEST = ".written"

# What a missing or damaged file raises.
UNREADABLE = (OSError, FormatError, LookupError, json.JSONDecodeError, UnicodeError)


class Refusal(Exception):
    """Bad input. The text gives the remedy."""


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which gets the file's name if all goes well."""
    draft = path.with_name(f"{path.name}.part-{os.getpid()}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with drafting(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, pieces: Iterable[str]) -> None:
    with drafting(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(pieces)


def claim(folder: Path, names: Iterable[str]) -> None:
    """Makes room for these files. What was written here before goes, so that old and new are never mixed."""
    manifest, wanted = folder / MANIFEST, list(names)
    present = {path.name for path in folder.iterdir()} - {MANIFEST} if folder.is_dir() else set()
    earlier = present & set(manifest.read_text(errors="replace").splitlines() if manifest.exists() else [])
    for name in sorted(present & set(wanted) - earlier):
        raise Refusal(f"{folder / name} was not written by pumice, and would be replaced; rename it")
    folder.mkdir(parents=True, exist_ok=True)
    for name in earlier:
        (folder / name).unlink()
    write_text(manifest, (f"{name}\n" for name in wanted))
