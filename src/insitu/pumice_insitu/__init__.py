"""What a Catalyst script can ask of pumice: the deck's parameters, and a place for its numbers.

inputs/catalyst/contour_area.py shows their use.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeVar

from .failure import UsageError
from .values import REDUCTIONS, Entry

__all__ = ["call_number", "channels", "communicator", "domain", "memory", "parameter", "parameter_names", "record"]

Value = TypeVar("Value", bool, int, float, str)


@dataclass
class Context:
    """What the driver shares with the running script."""

    comm: Any
    channels: list[str]
    parameters: dict[str, float | str]
    memory: dict[str, Any]
    domain: list[list[float]] = field(default_factory=list)
    call: int = 0
    asked: set[str] = field(default_factory=set)
    recorded: dict[str, Entry] = field(default_factory=dict)


active: Context | None = None


def _context() -> Context:
    if active is None:
        raise UsageError("pumice_insitu works only in a script that pumice runs")
    return active


def parameter(name: str, default: Value) -> Value:
    """The deck's `insitu.parameters.NAME`, which must be of the default's type, or else the default."""
    context = _context()
    context.asked.add(name)
    return as_kind_of(default, context.parameters.get(name, default), f"insitu.parameters.{name}")


def as_kind_of(default: Value, given: Any, label: str) -> Value:
    kind = type(default)
    if kind is bool and given in ("true", "false"):
        given = given == "true"
    if kind is not str and (isinstance(given, str) or kind is not float and (given % 1 or kind(given) != given)):
        wanted = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise UsageError(f"{label} must be {wanted}, not {given}")
    return kind(given)


def parameter_names() -> list[str]:
    """The names under the deck's `insitu.parameters`."""
    return list(_context().parameters)


def record(name: str, value: float, reduce: str | None = None) -> None:
    """Puts a number in this call's row of insitu/values.csv. Not collective.

    With `reduce` ("sum", "min" or "max"), the values of the ranks are combined. Without it, the ranks that record the
    name must agree, so a rank's own part cannot pass for the whole.
    """
    if name in ("step", "time"):
        raise UsageError(f"values.csv has its own column {name!r}; record under another name")
    if reduce is not None and reduce not in REDUCTIONS:
        raise UsageError(f"reduce must be one of {', '.join(REDUCTIONS)}, not {reduce!r}")
    _context().recorded[str(name)] = Entry(float(value), reduce)


def memory() -> dict[str, Any]:
    """A dictionary that lasts through restarts, as JSON. Every rank then gets what rank 0 had put there."""
    return _context().memory


def call_number() -> int:
    """Counts the script's calls from 0, through restarts."""
    return _context().call


def channels() -> list[str]:
    """The channels of this run: such as "grid", "particles", "bodies" and "surface". Each has its frames' name."""
    return list(_context().channels)


def domain() -> list[list[float]]:
    """The lower and upper corner of the deck's domain, or nothing without one. The grid may cover only a part."""
    return [list(corner) for corner in _context().domain]


def communicator() -> Any:
    """The run's ranks, as an mpi4py communicator."""
    return _context().comm
