"""A run's resolved deck."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import yaml

from .formats import FormatError

# A key, an expression of constants, and its value in a comment.
EVALUATED = re.compile(rb'^( *(?:- )*(?:"(?:[^"\\\n]|\\.)*"|[^"\n:]+): ).* # ([][0-9.e, +-]+)$', re.MULTILINE)


def read_deck(path: Path, evaluated: bool = False) -> dict[str, Any]:
    """Every value stays text, as in pumice: YAML's own rules would turn a probe named `no` into False.

    If `evaluated`, expressions of constants give way to their values.
    """
    text = path.read_bytes()
    try:
        deck = yaml.load(EVALUATED.sub(rb"\1\2", text) if evaluated else text, Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise FormatError(f"{path} is not a resolved deck: {error}") from error
    if not isinstance(deck, dict):
        raise FormatError(f"{path} is not a resolved deck")
    return deck


def face_types(deck: dict[str, Any], axis: int) -> tuple[str, str]:
    """What lies at the lower and upper end of an axis: slip, noslip, periodic, open or inflow."""
    faces, name = deck["domain"]["boundary"], "xyz"[axis]
    lower, upper = ((faces.get(name + end) or faces.get(name) or faces["all"])["type"] for end in ("lo", "hi"))
    return lower, upper


def file_stem(name: str) -> str:
    """The name that src/io/lines.c gives to a probe's file, without the extension."""
    return re.sub(rb"^[.-]|[^A-Za-z0-9_.-]", b"_", name.encode()[:200]).decode()
