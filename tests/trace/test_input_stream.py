"""Traces and configuration files accept the same compression and encodings."""

import codecs
import gzip
import json

import pytest

TEAM = "équipe-\U0001F680"
TRACE = f"id,submit,duration,gpus,team\r\n1,0,60,8,{TEAM}\r\n"
SCENARIO = f"cluster: 1\ntrace: {{jobs: [{{submit: 0, duration: 60, gpus: 8, team: {TEAM}}}]}}\n"

for_each_file_type = pytest.mark.parametrize(
    "name, text", [("in.csv", TRACE), ("in.yaml", SCENARIO)], ids=["trace", "scenario"])


def encode_with_bom(text, encoding):
    return ("\ufeff" + text).encode(encoding, "surrogatepass")


def write_input(clustersim, name, content):
    """Returns the arguments of a command that reads the file."""
    (clustersim.directory / name).write_bytes(content)
    return ["trace", "info", name] if name.endswith(".csv") else ["run", name, "--policy", "fifo"]


@for_each_file_type
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress], ids=["uncompressed", "gzip"])
def test_byte_order_mark_selects_encoding(clustersim, name, text, encoding, compress):
    command = write_input(clustersim, name, compress(encode_with_bom(text, encoding)))
    assert TEAM in json.dumps(clustersim.run_json(*command), ensure_ascii=False)


@pytest.mark.parametrize("padding", ["", " "])
def test_utf16_surrogate_pairs_cross_chunk_boundaries(clustersim, padding):
    """`padding` shifts the pairs by one code unit, so the two cases split different pairs."""
    team = "\U0001F680" * 200
    text = f"{padding}submit,duration,gpus,team\n" + f"0,1,1,{team}\n" * 1000
    command = write_input(clustersim, "in.csv", encode_with_bom(text, "utf-16-le"))
    summary = clustersim.run_json(*command)
    assert (summary["jobs"], list(summary["by_team"])) == (1000, [team])


def test_8bit_title_that_starts_with_utf16_bom_is_not_converted(clustersim):
    command = write_input(clustersim, "in.csv", codecs.BOM_UTF16_LE + b" jobs\n" + TRACE.encode())
    assert clustersim.run_json(*command)["jobs"] == 1


@for_each_file_type
@pytest.mark.parametrize("corrupt, expected_message", [
    (lambda text: gzip.compress(text.encode())[:-4], "the gzip data is truncated"),
    (lambda text: gzip.compress(text.encode())[:-8] + bytes(8), "the gzip data is corrupt"),
    (lambda text: text.encode("utf-16")[:-1], "the UTF-16 text is invalid or truncated"),
    (lambda text: encode_with_bom("\udc00" + text, "utf-16-le"), "the UTF-16 text is invalid"),
], ids=["truncated gzip", "bad checksum", "odd length", "unpaired surrogate"])
def test_corrupt_input_is_rejected(clustersim, name, text, corrupt, expected_message):
    command = write_input(clustersim, name, corrupt(text))
    assert f"{name}: {expected_message}" in clustersim.expect_error(*command)
