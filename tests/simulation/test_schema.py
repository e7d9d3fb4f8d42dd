"""The JSON Schema accepts the scenarios that the program accepts, and rejects invalid ones."""

import json
import re

import h5py
import jsonschema
import pytest
import yaml


@pytest.fixture
def schema(clustersim):
    return json.loads(clustersim("schema").stdout)


def find_schema_errors(schema, text):
    """Validates the YAML `text`. Dates and keys are converted to strings, as an editor does."""
    scenario = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(scenario)]


def test_schema_is_valid_draft_7(schema):
    assert jsonschema.Draft7Validator.check_schema(schema) is None


def test_schema_accepts_every_example(schema, repository):
    texts = {path.name: path.read_text() for path in (repository / "examples").rglob("*.yaml")}
    scenarios = {name: text for name, text in texts.items()
                 if not re.search(r"^(scenario|apiVersion|span):", text, re.MULTILINE)}
    assert len(scenarios) > 10
    errors = {name: find_schema_errors(schema, text) for name, text in scenarios.items()}
    assert {name: messages for name, messages in errors.items() if messages} == {}


def test_schema_accepts_every_resolved_preset(clustersim, schema, repository):
    for preset in set(schema["properties"]["policy"]["examples"]) - {"recorded"}:
        clustersim("run", "--trace", repository / "traces/sample.csv", "--nodes", 4,
                   "--policy", preset, "-o", "out.h5")
        with h5py.File(clustersim.directory / "out.h5") as result_file:
            assert find_schema_errors(schema, result_file.attrs["scenario"]) == []


@pytest.mark.parametrize("text, expected_text", [
    ("clusters: {nodes: 1}", "clusters"),
    ("cluster: {nodes: many}", "many"),
    ("cluster: {pools: {a: {fabric: superpod}}}", "fabric"),
    ("cluster: {failures: {rate: 1}}", "rate"),
    ("teams: {a: {budget: {hours: 1}}}", "hours"),
    ("classes: {batch: {locality: rack}}", "rack"),
    ("checkpoint: {heeds_notice: 2}", "maximum"),
    ("trace: [a.csv, {generate: {teams: {a: [{wieght: 1}]}}}]", "wieght"),
    ("events: [{at: 1d, burst: {gpu: 1}}]", "'gpu'"),
    ("promises: [{wait: {p90: 1h}}]", "p90"),
    ("policy: {ordering: fifo}", "ordering"),
    ("policy: {order: lifo}", "lifo"),
    ("policy: {order: {fair-share: {halflife: 1d}}}", "halflife"),
])
def test_schema_rejects_invalid_key_or_value(schema, text, expected_text):
    [message] = find_schema_errors(schema, text)
    assert expected_text in message


def test_schema_accepts_any_module_settings(schema):
    text = "modules: {lifo: lifo.so}\npolicy: {order: {lifo: {depth: 1}}}"
    assert find_schema_errors(schema, text) == []
