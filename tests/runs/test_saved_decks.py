"""Decks as people save and paste them give the clean deck's result, or a message that names the cause."""

import os
import shutil
import subprocess

import pytest
import yaml
from conftest import Pumice, needs_paraview

DECK = """\
constants: {n: 4, hot: 1000}  # café
time:
  steps: 2
  dt: 0.05
domain: {upper: [1.5, 1], cells: [n, n]}
gas:
  method: flip
  flip: {affine: true}
  buoyancy: {smoke_weight: -1}
  initial:
    smoke: "y < 0.5 ? max(x, 0.5) : 0"
sources:
  a: {shape: {sphere: 0.2}, position: [0.5, 0.25], set: {temperature: hot}}
  b: {shape: {sphere: 0.2}, position: [1, 0.25], set: {temperature: hot}}
"""


def changed(*pairs):
    text = DECK
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def save(pumice, content, name="deck.yaml"):
    path = pumice.write(name, "")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def numbers(result):
    return (result.folder / "diagnostics.csv").read_bytes()


@pytest.fixture(scope="module")
def clean(module_pumice):
    return numbers(module_pumice.run(save(module_pumice, DECK)))


HARMLESS = {
    "Notepad": DECK.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": DECK.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": ("\ufeff" + DECK).encode("utf-16-be"),
    "old Mac": DECK.replace("\n", "\r"),
    "markers": f"%YAML 1.1\n---\n{DECK}...\n",
    "spellings": changed(("1000", "1e3"), ("1.5, 1]", "15E-1, 1.]"), ("0.05", "+.05"), ("true", "Yes"), (" 2", " '2'")),
    "tab between": changed(("steps: ", "steps:\t"), ("true", "True")),
    "merge": changed(("a: {", "a: &a {"), (DECK.splitlines()[-1], "  b: {<<: *a, position: [1, 0.25]}")),
    "odd names": changed(("  a:", "  l\u2019évent n°\u00a01:"), ("  b:", "  no:")),
}


@pytest.mark.parametrize("form", HARMLESS)
def test_harmless_forms_give_the_same_bits(pumice, clean, form):
    assert numbers(pumice.run(save(pumice, HARMLESS[form]))) == clean


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (changed(("dt: ", "dt:\u00a0")), 4, "no-break space (U+00A0)"),
        (changed(("steps: ", "steps:\u00a0")), 3, "no-break space"),
        (DECK.replace("\n  ", "\n\u00a0\u00a0"), 3, "no-break space"),
        (changed(("method", "method\u200b")), 7, "zero-width character (U+200B); delete it"),
        (changed(("method: flip", "method: \u201cflip\u201d")), 7, "curly quote"),
        (changed(('"y', "\u201cy"), ('0"', "0\u201d")), 11, "curly quote"),
        (changed(("-1", "\u22121")), 9, "typographic minus (U+2212); retype it as -"),
        (changed(("steps: 2", "steps: 2 # é"), ("café", "")).encode("latin-1"), 3, "not UTF-8"),
        (DECK.encode("utf-16")[:-1], 1, "UTF-16 text is damaged"),
        (changed(("[1.5, 1]", "[max(1, 2), 1]")).encode("utf-16"), 5, 'write "max(1, 2)"'),
        (f"```yaml\n{DECK}```\n", 1, "Markdown code fence"),
        (changed(("  dt", "\tdt")), 4, "indent with spaces"),
        (changed(("0.05", "0,05")), 4, "write decimals with a point"),
        (changed(("[1.5, 1]", "[1,5, 1]")), 5, "write decimals with a point"),
        (changed(("[0.5, 0.25]", "[0,5; 0,25]")), 13, "write decimals with a point"),
        (changed(("1000", "1,5")), 1, "constants.hot: a comma ends this value before 5"),
        (changed(("x, 0.5", "x, 0,5")), 11, "a comma between digits gives max 3 arguments"),
        (changed(("1000", "1_000")), 1, "without separators"),
        (changed(("1000", "1 000")), 1, "without spaces"),
        (changed(("dt:", "dt =")).replace("steps: 2", "steps: '2'"), 4, "could not find expected ':'"),
        (changed(("  b:", "  a:")), 14, "repeated (first on line 13)"),
        (DECK + 'insitu: {script: "C:\\Users\\me.py"}', 15, "write paths with /"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_harmful_forms_are_refused_by_their_cause(pumice, content, line, cause):
    text = pumice.call("check", save(pumice, content), status=2)
    assert f"deck.yaml:{line}: " in text
    assert cause in text


def test_a_decimal_comma_that_leaves_the_right_count_gets_a_warning(pumice):
    deck = "time: {end: 1}\nbodies: {ball: {shape: {sphere: 1}, position: [1,5, 2], velocity: [1,5,-2]}}\n"
    text = pumice.call("check", save(pumice, deck))
    assert "position: a comma starts a new entry at 5" in text
    assert text.count("a comma starts") == 1


@pytest.mark.parametrize(("word", "cause"), [("\u2013out", "typographic dash"), ("probes.\udce9=null", "not UTF-8")])
def test_a_pasted_command_line(pumice, word, cause):
    assert cause in pumice.call("check", save(pumice, DECK), word, status=2)


def test_names_stay_text_in_the_resolved_deck(pumice):
    names = ["no", "1e3", "007", "a\u2028b\x85", "<<"]
    deck = DECK + yaml.safe_dump({"probes": {name: {"value": "u", "reduce": "max"} for name in names}})
    assert set(yaml.safe_load(pumice.call("check", save(pumice, deck)))["probes"]) == set(names)


def test_accents_and_spaces_in_paths(pumice, clean):
    deck = save(pumice, DECK, "mes scènes (2)/fumée 煙.YAML")
    result = pumice.run(deck, out=pumice.folder / "résultats d'été" / "n° 1", env={"LC_ALL": "C"})
    assert numbers(result) == clean


def test_what_is_not_a_plain_file(pumice):
    os.mkfifo(pumice.folder / "pipe")
    os.truncate(save(pumice, DECK, "huge"), 1 << 36)
    causes = {"pipe": "nothing writes to this pipe", ".": "Is a directory", "huge": "16 MB", "absent": "No such file"}
    for name, cause in causes.items():
        assert cause in pumice.call("check", name, status=2, timeout=30)
    save(pumice, DECK)
    assert "affine: true" in pumice.execute("sh", "-c", 'cat deck.yaml | "$0" check /dev/stdin', pumice.program)


def aliases(copies, levels, first):
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * copies)}]" for n in range(levels)]
    return "\n".join([f"a0: &a0 [{first}]", *lines])


LONG_DEFINITION = "define: {d0: x, " + ", ".join(f"d{n + 1}: d{n} + d{n}" for n in range(15))
TOO_MUCH = {
    "nested over 32 deep": "a: " + "[" * 100_000,
    "too deep": aliases(1, 40, 1),
    "too large": aliases(10, 9, "x" * 100_000),
    "160 bytes": changed(("  a:", f"  {'é' * 81}:")),
    "10000 constants": changed(("n: 4", ", ".join(f"c{n}: 1" for n in range(10_000)))),
    "20000000 operations": DECK + LONG_DEFINITION + "".join(f", e{n}: d15" for n in range(400)) + "}",
}


@pytest.mark.parametrize("limit", TOO_MUCH)
def test_limits_are_named(pumice, limit):
    assert limit in pumice.call("check", save(pumice, TOO_MUCH[limit]), status=2)


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """The environment of a locale with a decimal comma."""
    folder = tmp_path_factory.mktemp("locale")
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("there are no sources of locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"], check=True)
    env = {"LOCPATH": str(folder), "LC_ALL": "de_DE"}
    assert Pumice(folder).execute("locale", "decimal_point", env=env) == ",\n"
    return env


def test_a_locale_with_a_decimal_comma(pumice, clean, german):
    assert numbers(pumice.run(save(pumice, HARMLESS["odd names"]), env=german)) == clean


@needs_paraview
def test_a_script_that_adopts_that_locale(pumice, clean, german):
    script = """\
import locale
from paraview import catalyst
options = catalyst.Options()
locale.setlocale(locale.LC_ALL, "")
def catalyst_execute(info):
    locale.setlocale(locale.LC_ALL, "")
"""
    save(pumice, script, "scènes/é.py")
    deck = save(pumice, HARMLESS["odd names"] + "insitu: {every: 0.05, script: é.py}", "scènes/deck.yaml")
    result = pumice.run(deck, "output.every=0.05", out=pumice.folder / "été", env=german)
    assert numbers(result) == clean
    assert result.summary["time"] == 0.1
    assert "0.375" in (result.folder / "grid.xmf").read_text()
