"""Decks, overrides and the command line, as a user meets them."""

import pytest
import yaml

DECK = """\
constants: {n: 8, half: n/2}
time: {steps: 2, dt: 0.5/n}
domain: {upper: [1, 1], cells: [n, half]}
gas:
  buoyancy: {smoke_weight: -1}
  initial: {smoke: "y < 0.5 ? x : 0"}
"""


def resolved(pumice, text, *overrides):
    return yaml.safe_load(pumice.call("check", pumice.write("deck.yaml", text), *overrides))


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_a_typo_is_named_once_and_leaves_no_folder(pumice, ranks):
    result = pumice.run(DECK.replace("buoyancy", "bouyancy"), ranks=ranks, status=2)
    assert result.text.count("deck.yaml:5: gas.bouyancy: unknown key; did you mean buoyancy?") == 1
    assert not result.folder.exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("seed: -1", "7: seed: -1 is not allowed; give a whole number from 0"),
        ("seed: n/3", "7: seed: n/3 is 2.666666667; give a whole number"),
        ("seed: 0,5", "write decimals with a point"),
        ("seed: hlaf", "did you mean half?"),
        ("gravity: [0, 0, -1]", "7: gravity: this has 3 entries; give 2, since the deck is 2D"),
        ("gravity: [0, max(1, 2)]", 'needs quotes; write "max(1, 2)"'),
        ("gravity: [0, n > 1 ? 1 : 2]", 'needs quotes; write "n > 1 ? 1 : 2"'),
        ("seed: n > 1 ? 1 : 2", '7: seed: an expression with a colon needs quotes; write "n > 1 ? 1 : 2"'),
        ("seed: !n", 'write "!n"'),
        ("pressure: {tolerance: min(1, 2)}", 'write "min(1, 2)"'),
        ("pressure: {tolerance:1e-3}", "space after"),
        ("pressure:", "7: pressure: there is no value"),
        ("pressure:\n\ttolerance: 1e-3", "indent with spaces"),
        ("time: {end: 1}", "7: time: the key is repeated (first on line 2)"),
        ("output: {}", "7: output.every: this key is required"),
        ("output.every: 1", "nest the keys"),
        ("coupling: both_ways", "both_ways is not one of the choices"),
        ("define: {n: 1}", "has this name too"),
        ("sources: {a: {shape: {sphere: 1}}}", "sources.a: it emits nothing"),
        ("sources: {a: {shape: {sphere: 1}, set: {dye: 1}}}", "sources.a.set.dye: unknown key"),
        ("probes: [", "7: probes"),
        ("---\nseed: 1", "a second YAML document"),
    ],
)
def test_bad_lines_say_where_what_and_how_to_mend(pumice, line, message):
    assert message in pumice.call("check", pumice.write("deck.yaml", DECK + line + "\n"), status=2)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("constants.m=3", "constants.m: the deck has no such constant"),
        ("constants={x: 1}", "constants.x: this name is built in"),
        ("gas.advction=null", "did you mean advection?"),
        ("gas.flip.ratio=95", "command line: gas.flip.ratio: 95 is not allowed; give a number from 0 up to 1"),
        ("gas.initial.smoke=sqrt(x - 0.5)", "is not a number at x = 0.0625"),
        ("gas.force=[dye, 0]", "uses dye, which is not known here"),
        ("gas.scalars={smoke: {}}", "built in"),
        ("domain.cells=[1e6,1e6]", "domain.cells: 1 rank needs about"),
        ("domain.upper=[1,-1]", "put it above lower"),
        ("domain.boundary.xlo=periodic", "xlo is periodic, but xhi is not"),
        ("domain.boundary.zhi=open", "a 2D domain has no faces across z"),
        ("domain.boundary.xlo={type: inflow, velocity: [1, 0]}", "into a sealed box"),
        ("domain.boundary.xlo={type: noslip, velocity: [1, 0]}", "use type: inflow"),
        ("domain.cells.0=4", "override it as a whole"),
        ("domain=null", "a gas needs a grid"),
        ("time={dt: 1}", "give end or steps"),
        ("time.dt=", "no value after ="),
        ("time", "write KEY=VALUE"),
        ("--froce", "did you mean --force?"),
    ],
)
def test_bad_overrides_are_refused(pumice, override, message):
    result = pumice.run(DECK, override, status=2)
    assert message in result.text
    assert not result.folder.exists()


def test_overrides_replace_create_and_remove_from_left_to_right(pumice):
    overrides = ["gas.buoyancy={thermal_expansion: 2}", "output.every=3", "output.every=4", "gas.initial=null"]
    deck = resolved(pumice, DECK, *overrides)
    assert deck["gas"]["buoyancy"] == {"smoke_weight": 0, "thermal_expansion": 2}
    assert deck["output"]["every"] == 4
    assert deck["gas"]["initial"]["smoke"] == 0
    assert deck["gravity"] == [0, -9.81]
    assert "output" not in resolved(pumice, DECK, "output.every=null")


def test_a_constant_is_overridden_before_it_is_used(pumice):
    result = pumice.run(DECK, "constants.n=12", "output.every=1")
    assert result.field("smoke").shape == (1, 6, 12)
    assert result["dt"][-1] == 0.5 / 12


def test_the_resolved_deck_repeats_the_run_without_warnings(pumice):
    odd_name = 'probes={"a \\"b\\": é": {value: "max(u, v)", reduce: max}}'
    first = pumice.run(DECK, "gas.method=flip", "gas.advection=maccormack", odd_name)
    assert first.summary["warnings"] == ["command line: gas.advection: has no effect with method: flip"]
    again = pumice.run(first.folder / "deck.yaml")
    assert (again.folder / "diagnostics.csv").read_bytes() == (first.folder / "diagnostics.csv").read_bytes()
    assert (again.folder / "deck.yaml").read_bytes() == (first.folder / "deck.yaml").read_bytes()
    assert again.summary["warnings"] == []


def test_definitions_stand_for_their_expressions_in_parentheses(pumice):
    probe = "probes.at={value: 2*twice^2, at: [0.25, 0.5]}"
    assert pumice.run(DECK + "define: {once: x + n, twice: once + once}\n", probe)["at"][0] == 2 * 16.5**2


def test_help_version_and_keys(pumice):
    assert "pumice run DECK" in pumice.call("--help")
    assert pumice.call("--version").startswith("pumice ")
    assert "did you mean check?" in pumice.call("chekc", status=2)
    assert "gas.flip.ratio = 0.95" in pumice.call("keys", "gas.flip")
    assert "bodies.NAME.density = 1000  kg/m^3" in pumice.call("keys", "bodies.brick.dens")
    assert "no key starts with" in pumice.call("keys", "gass", status=2)


def test_the_reference_page_is_current(pumice):
    """`make -C build reference` renews it."""
    assert (pumice.source / "doc" / "keys.md").read_text() == pumice.call("keys", "--markdown")


def test_every_shipped_deck_is_valid(pumice):
    paths = sorted(pumice.source.glob("inputs/examples/*.yaml")) + sorted(
        pumice.source.glob("inputs/benchmarks/*.yaml")
    )
    assert paths
    for path in paths:
        assert "warning" not in pumice.call("check", path, "insitu=null"), path
