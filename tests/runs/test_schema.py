"""The JSON Schema for editors agrees with pumice on which decks are right."""

import json

import pytest
import yaml
from conftest import SOURCE

jsonschema = pytest.importorskip("jsonschema")

TEXT = (SOURCE / "inputs" / "deck.schema.json").read_text()
SCHEMA = json.loads(TEXT)
BASE = {"time": {"end": 1}, "domain": {"upper": [1, 1], "cells": [4, 4]}, "gas": {}}


def faults(deck, schema=SCHEMA):
    return [f"{list(error.path)}: {error.message}" for error in jsonschema.Draft7Validator(schema).iter_errors(deck)]


def test_the_shipped_schema_is_current_and_well_formed(pumice):
    """`make -C build reference` renews it."""
    assert pumice.call("keys", "--schema") == TEXT
    jsonschema.Draft7Validator.check_schema(SCHEMA)


def test_every_shipped_deck_and_a_resolved_one_validate(pumice):
    documents = {path: yaml.safe_load(path.read_text()) for path in SOURCE.glob("inputs/**/*.yaml")}
    decks = {path: document for path, document in documents.items() if "time" in document}  # not files of cases
    towers = SOURCE / "inputs" / "examples" / "towers.yaml"
    assert towers in decks
    result = pumice.run(towers, "constants.n=2", "time.steps=0", "insitu=null", "gas.method=flip")
    decks["resolved"] = yaml.safe_load((result.folder / "deck.yaml").read_text())
    for path, deck in decks.items():
        assert faults(deck) == [], path


@pytest.mark.parametrize(
    ("section", "right"),
    [
        ("gas: {flip: {ratio: 1/2, affine: 'Yes'}, method: flip}", True),
        ("gas: {initial: null}", True),
        ("domain: {upper: [1, 1], cells: [4, 2*2], boundary: {x: periodic, yhi: {type: open}}}", True),
        ("bodies: {a: {shape: {box: [1, 1]}, motion: static, rotation: 30}}", True),
        ("gravty: [0, 1]", False),
        ("gas: {buoyancy: {smoke_wieght: 1}}", False),
        ("bodies: {a: {motion: {cash: out}}}", False),
        ("bodies: {a: {shape: {spere: 1}, motion: static}}", False),
        ("gas: {method: flop}", False),
        ("gas: {method: flip, flip: {ratio: 95}}", False),
        ("gas: {method: flip, flip: {affine: maybe}}", False),
        ("time: {steps: 1, dt: 0}", False),
        ("seed: 1.5", False),
        ("gravity: [0]", False),
        ("domain: {upper: [1, 1]}", False),
        ("domain: {upper: [1, 1], cells: [4, 4], boundary: {all: slop}}", False),
    ],
)
def test_the_schema_and_pumice_give_one_verdict(pumice, section, right):
    deck = BASE | yaml.safe_load(section)
    assert (faults(deck) == []) == right
    pumice.call("check", pumice.write("deck.yaml", yaml.safe_dump(deck)), status=0 if right else 2)


def keys_of(node):
    if isinstance(node, dict):
        yield from node.get("properties", {}).items()
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from keys_of(child)


def test_keys_have_help_units_and_valid_defaults():
    for name, key in keys_of(SCHEMA):
        assert key["description"], name
        assert "default" not in key or faults(key["default"], key) == [], name
    gravity = SCHEMA["properties"]["gravity"]
    assert gravity["default"] == [0, 0, -9.81]
    assert "m/s^2" in gravity["description"]
