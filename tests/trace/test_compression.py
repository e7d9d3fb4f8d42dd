"""Tests reading compressed files, archives and pipes, and identifying binary table formats."""

import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile

import pytest

HEADER = b"submit,duration,gpus\n"
# Larger than every read buffer. Each job uses one GPU-hour.
ROWS = b"".join(b"%d,3600,1\n" % submit_time for submit_time in range(40_000))
TRACE = HEADER + ROWS
APPLE_DOUBLE = b"\0\5\x16\7" + bytes(100)


def compress_zstd(content):
    """Returns a frame of raw blocks (RFC 8878). Python has no zstd module before 3.14."""
    block_size = 1 << 17
    blocks = [content[offset:offset + block_size] for offset in range(0, len(content), block_size)]
    return b"\x28\xb5\x2f\xfd\0\x50" + b"".join(
        struct.pack("<I", len(block) << 3 | (block is blocks[-1]))[:3] + block for block in blocks)


def make_zip(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def make_tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, content in members.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            member.type = tarfile.DIRTYPE if path.endswith("/") else tarfile.REGTYPE
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


STREAM_FORMATS = {"gzip": gzip.compress, "zstd": compress_zstd, "xz": lzma.compress,
                  "bzip2": bz2.compress}
ALL_FORMATS = {
    **STREAM_FORMATS,
    "zip": lambda content: make_zip({"jobs.csv": content}),
    "tar.gz": lambda content: gzip.compress(make_tar({"jobs.csv": content})),
    "tar.xz": lambda content: lzma.compress(make_tar({"jobs.csv": content})),
}


def for_each_format(formats):
    return pytest.mark.parametrize("compress", formats.values(), ids=formats)


def write_input(clustersim, content):
    """The file name has no extension, so only `content` identifies the format."""
    (clustersim.directory / "input").write_bytes(content)


def read_gpu_hours(clustersim, content):
    write_input(clustersim, content)
    return clustersim.run_json("trace", "info", "input")["gpu_hours"]


def get_error_message(clustersim, content):
    write_input(clustersim, content)
    return clustersim.expect_error("trace", "info", "input", "--skip-bad-rows")


@for_each_format(ALL_FORMATS)
def test_compressed_trace_is_read(clustersim, compress):
    assert read_gpu_hours(clustersim, compress(TRACE)) == 40_000


@for_each_format(ALL_FORMATS)
def test_compressed_scenario_is_read(clustersim, compress):
    write_input(clustersim, compress(
        b"{cluster: 1, policy: fifo, trace: {jobs: [{submit: 0, duration: 1, gpus: 1}]}}"))
    assert clustersim.run_json("run", "input")["completed"] == 1


def test_run_name_omits_compression_extension(clustersim):
    (clustersim.directory / "jobs.csv.xz").write_bytes(lzma.compress(HEADER + b"0,1,1\n"))
    output = clustersim("check", "--trace", "jobs.csv.xz", "--nodes", 1).stdout
    assert output.startswith("jobs under")


@for_each_format({"uncompressed": bytes, **ALL_FORMATS})
def test_trace_is_read_from_pipe(clustersim, compress):
    content = compress(TRACE).decode("utf-8", "surrogateescape")
    process = clustersim("trace", "info", "/dev/stdin", input=content, errors="surrogateescape")
    assert process.stdout.startswith("40,000 jobs")


@for_each_format(STREAM_FORMATS)
def test_concatenated_streams_are_read(clustersim, compress):
    assert read_gpu_hours(clustersim, compress(TRACE) + compress(b"50000,2h,1\n")) == 40_002


def test_zero_padding_after_gzip_stream_is_ignored(clustersim):
    assert read_gpu_hours(clustersim, gzip.compress(TRACE) + bytes(100_000)) == 40_000


@pytest.mark.parametrize("format_name, expected_message", [
    ("gzip", "the gzip data is followed by other data"),
    ("bzip2", "the bzip2 data is followed by other data"),
    ("zstd", "corrupt"), ("xz", "corrupt"),
])
@pytest.mark.parametrize("content", [HEADER + b"0,1,1\n", TRACE], ids=["small", "large"])
def test_text_after_stream_is_rejected(clustersim, format_name, expected_message, content):
    compressed_content = STREAM_FORMATS[format_name](content)
    assert expected_message in get_error_message(clustersim, compressed_content + b"50000,2h,1\n")


@pytest.mark.parametrize("suffix", [b"50000,2h,1\n", ROWS, make_zip({"b.csv": TRACE})],
                         ids=["row", "rows", "zip"])
@pytest.mark.parametrize("content", [HEADER + b"0,1,1\n", TRACE], ids=["small", "large"])
def test_data_after_zip_archive_is_rejected(clustersim, content, suffix):
    message = get_error_message(clustersim, make_zip({"a.csv": content}) + suffix)
    assert "followed by other data" in message


@pytest.mark.parametrize("is_zip64", [False, True])
def test_zip_comment_and_zero_padding_are_ignored(clustersim, monkeypatch, is_zip64):
    if is_zip64:
        monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 0)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = b"x" * 65_535
        archive.writestr("jobs.csv", TRACE)
    assert (b"PK\6\7" in buffer.getvalue()) == is_zip64
    assert read_gpu_hours(clustersim, buffer.getvalue() + bytes(10_000)) == 40_000


@for_each_format(ALL_FORMATS)
def test_truncated_data_is_rejected(clustersim, compress):
    content = compress(TRACE)
    assert "truncated" in get_error_message(clustersim, content[:len(content) // 2])


@pytest.mark.parametrize("format_name", [*STREAM_FORMATS, "tar.gz", "tar.xz"])
def test_truncated_trailer_is_rejected(clustersim, format_name):
    assert "truncated" in get_error_message(clustersim, ALL_FORMATS[format_name](TRACE)[:-2])


@pytest.mark.parametrize("store", [
    lambda content: gzip.compress(content, compresslevel=0),
    lambda content: gzip.compress(make_tar({"jobs.csv": content}), compresslevel=0),
    lambda content: make_zip({"jobs.csv": content}, zipfile.ZIP_STORED),
], ids=["gzip", "tar.gz", "zip"])
def test_changed_digit_fails_checksum(clustersim, store):
    assert "corrupt" in get_error_message(clustersim, store(TRACE).replace(b",3600,", b",3700,", 1))


@pytest.mark.parametrize("make_archive", [make_zip, make_tar])
def test_directories_and_metadata_members_are_ignored(clustersim, make_archive):
    assert read_gpu_hours(clustersim, make_archive({
        "données/": b"", "données/.DS_Store": bytes(100), "données/._jobs.csv": APPLE_DOUBLE,
        "données/jobs.csv": TRACE, "__MACOSX/données/._jobs.csv": APPLE_DOUBLE})) == 40_000


@pytest.mark.parametrize("make_archive", [make_zip, make_tar])
@pytest.mark.parametrize("first_content", [b"About these files\n", TRACE], ids=["text", "trace"])
def test_archive_of_several_files_is_rejected(clustersim, make_archive, first_content):
    message = get_error_message(clustersim, make_archive({"a": first_content, "b.csv": TRACE}))
    assert "more than one file ('a', 'b.csv')" in message


@pytest.mark.parametrize("extension", ["zst", "xz", "bz2", "zip", "ZIP", "tar.gz"])
def test_unsupported_output_compression_is_rejected(clustersim, extension):
    write_input(clustersim, TRACE)
    output_name = f"out.csv.{extension}"
    message = clustersim.expect_error("trace", "convert", "input", "-o", output_name)
    assert "the only compressed output format is .gz" in message
    assert not (clustersim.directory / output_name).exists()


WORKBOOK_COMMAND = "ssconvert input input.csv"


@pytest.mark.parametrize("content, expected_name, expected_command", [
    (b"PAR1\x15\4" + bytes(20) + b"PAR1", "Parquet", "read_parquet('input')\" > input.csv"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "workbook", WORKBOOK_COMMAND),
    (make_zip({"[Content_Types].xml": b"<a/>", "xl/a.xml": b"<a/>"}), "workbook", WORKBOOK_COMMAND),
    (make_zip({"docProps/app.xml": b"<a/>", "xl/a.xml": b"<a/>"}), "workbook", WORKBOOK_COMMAND),
    (make_zip({"mimetype": b"a", "content.xml": b"<a/>"}), "workbook", WORKBOOK_COMMAND),
], ids=["parquet", "xls", "xlsx", "openpyxl", "ods"])
def test_binary_table_error_has_conversion_command(clustersim, content, expected_name,
                                                   expected_command):
    message = get_error_message(clustersim, content)
    assert expected_name in message and message.endswith(expected_command)
