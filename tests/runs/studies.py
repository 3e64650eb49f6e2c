"""Runs `pumice converge` or `pumice sweep`, and reads what it left."""

import csv
import json
from dataclasses import dataclass

import numpy as np
import yaml
from conftest import Result


@dataclass
class Study(Result):
    """`study["cells"]` is a column of the study's table as numbers, and `study.words("status")` as text."""

    table: str

    def words(self, column):
        with (self.folder / self.table).open(newline="") as file:
            return [row[column] for row in csv.DictReader(file)]

    def __getitem__(self, column):
        return np.array([float(word or "nan") for word in self.words(column)])

    @property
    def record(self):
        return json.loads((self.folder / "study.json").read_text())

    def note(self, quantity):
        """What study.json says of it, which the terminal must say too."""
        note = "".join(note for note in self.record["notes"] if note.startswith(f"{quantity}:"))
        assert note in self.text
        return note

    @property
    def members(self):
        return [Result("", self.folder / run) for run in self.words("run")]

    def files(self):
        """Each file's time of writing."""
        return {path: path.stat().st_mtime_ns for path in self.folder.rglob("*") if path.is_file()}


def run_study(pumice, command, deck, *words, out="study", **options):
    text = pumice.call(command, pumice.write("deck.yaml", deck).name, *words, "--out", out, **options)
    return Study(text, pumice.folder / out, "sweep.csv" if command == "sweep" else "convergence.csv")


def run_together(pumice, decks, **options):
    """Runs named decks as one sweep, so that ParaView starts only once. A deck is YAML text, then sections that replace
    its own. Each result has the text of the whole sweep."""
    cases = {name: yaml.safe_load(text) | sections for name, (text, sections) in decks.items()}
    pumice.write("cases.yaml", json.dumps(cases, ensure_ascii=False))
    study = run_study(pumice, "sweep", "time: {steps: 1, dt: 1}", "--cases", "cases.yaml", **options)
    return {name: Result(study.text, member.folder) for name, member in zip(study.words("case"), study.members)}
