"""What a report compares: one run, or the members of a study, each read once."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..deck import read_deck
from ..formats import FormatError, check_version
from ..frames import Array
from ..run import Run
from ..study import Study
from ..writing import UNREADABLE

WORD = "(?!true$|false$|null$)[a-z][a-z_0-9]{3,}"


@dataclass
class Case:
    """Whatever a failed or unfinished run did not write stays empty."""

    folder: Path
    label: str
    number: int  # picks its colour, the same in every plot
    status: str = "unfinished"
    diagnostics: dict[str, Array] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    deck: dict[str, Any] = field(default_factory=dict)

    @property
    def run(self) -> Run:
        return Run(self.folder)

    @property
    def probes(self) -> dict[str, Any]:
        return dict(self.deck.get("probes", {}))

    @property
    def dimensions(self) -> int:
        return len(self.deck.get("domain", {}).get("cells", "xyz"))

    def has_frames(self, view: str) -> bool:
        return bool(self.diagnostics) and self.run.has_frames(view)

    def read(self) -> None:
        if (path := self.folder / "summary.json").exists():
            summary = json.loads(path.read_bytes())
            check_version(path, summary.get("format_version") if isinstance(summary, dict) else None)
            self.summary, self.status = summary, summary["status"]
        if (path := self.folder / "deck.yaml").exists():
            self.deck = read_deck(path)
        if (path := self.folder / "diagnostics.csv").exists():
            self.diagnostics = self.run.diagnostics
            if self.diagnostics and not {"step", "time", "dt"} <= set(self.diagnostics):
                raise FormatError(f"{path} lacks step, time or dt, so pumice did not write it")


@dataclass
class Subject:
    """`faults` says what the report had to leave out."""

    folder: Path
    study: Study | None
    cases: list[Case]
    faults: list[str] = field(default_factory=list)

    @property
    def comparable(self) -> list[Case]:
        """Those whose last states may be set side by side. A lone run shows how far it got."""
        return [case for case in self.cases if case.status == "finished" or not self.study]

    def finished_column(self, name: str) -> Array:
        """A column of the study's table, with NaN for members that did not finish."""
        assert self.study
        column = self.study.table.get(name)
        if column is None or column.dtype.kind != "f":
            return np.full(len(self.cases), np.nan)
        return np.where([case.status == "finished" for case in self.cases] & np.isfinite(column), column, np.nan)

    def probe_names(self, *, lines: bool) -> list[str]:
        names = (name for case in self.cases for name, probe in case.probes.items() if ("line" in probe) == lines)
        return list(dict.fromkeys(names))

    def difference_names(self) -> list[str]:
        """Of the fields that differ between levels at all."""
        names = [name for name in (self.study.columns if self.study else []) if name.startswith("difference_")]
        probes = self.probe_names(lines=False)
        return [name for name in names if name not in probes and (self.finished_column(name) > 0).any()]

    def error_names(self) -> list[str]:
        probes = self.probe_names(lines=False)
        names = (name for case in self.cases for name in case.diagnostics)
        return [name for name in dict.fromkeys(names) if name.startswith("error_") and name not in probes]


def short_key(key: str, keys: list[str]) -> str:
    """As few of a dotted path's last words as tell it from the other keys."""
    words = key.split(".")
    endings = (".".join(words[start:]) for start in reversed(range(len(words))))
    return next((end for end in endings if sum(f".{other}".endswith(f".{end}") for other in keys) == 1), key)


def short_label(label: str, study: Study) -> str:
    """If one key alone takes words, such as maccormack, they speak for themselves."""
    values = {key: [member.row.get(key, "") for member in study.members] for key in study.keys}
    worded = [key for key in study.keys if all(re.fullmatch(WORD, value) for value in values[key])]
    for key in study.keys:
        name = "" if worded == [key] and "constants." not in key else f"{short_key(key, study.keys)} = "
        label = f" {label}".replace(f" {key}=", f" {name}")[1:]
    return label


def open_subject(folder: Path) -> Subject:
    """Raises one of UNREADABLE if the folder holds neither a run nor a study."""
    if (folder / "study.json").exists():
        study = Study(folder)
        subject = Subject(folder, study, [])
        for number, member in enumerate(study.members):
            subject.cases.append(case := Case(member.folder, short_label(member.label, study), number))
            try:
                case.read()
            except UNREADABLE as error:
                subject.faults.append(f"{member.label}: {error}")
            case.status = member.status if member.row else case.status
        return subject
    if not any((folder / name).is_file() for name in ("diagnostics.csv", "summary.json")):
        fault = "holds no diagnostics.csv or study.json" if folder.is_dir() else "is not a folder"
        raise FileNotFoundError(f"{folder} {fault}; name the folder that pumice run, converge or sweep wrote")
    case = Case(folder, folder.resolve().name, 0)
    case.read()
    return Subject(folder, None, [case])
