"""Reads an HDF5 result file into arrays. It depends on the format, but on no particular table."""

import io
import re
import stat
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from .errors import InputError

FORMAT_VERSION = 1
HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
# The offset of the 8-byte end-of-file address, for superblock versions 0, 1, and 2 or later.
END_ADDRESS_OFFSETS = (40, 44, 28)
# The CRC-32 of any data that is followed by its own little-endian CRC-32.
CRC32_RESIDUE = 0x2144DF1C
# The exception types to which h5py maps the errors of reading a corrupt file.
HDF5_ERRORS = (OSError, KeyError, RuntimeError, TypeError, ValueError, OverflowError)

# HDF5 lists datasets alphabetically. The following columns are moved to the front of their table.
LEADING_COLUMNS = ("id", "name", "label", "time", "kind", "subject", "job", "team", "user", "class",
                   "gpus", "submit", "eligible", "duration", "start", "end")

Array = NDArray[Any]


@dataclass(frozen=True)
class Column:
    """One dataset, as stored."""

    values: Array
    units: str
    long_name: str
    dimensions: tuple[str, ...]
    states: dict[int, str]  # state names by code; empty unless the column is an enumeration
    has_checksum: bool

    @property
    def referenced_table(self) -> str | None:
        """The table that `values` index, or None if the column is not a foreign key."""
        match = re.match(r"row of /(\w+)", self.long_name)
        return match[1] if match and self.values.dtype.kind == "i" else None


@dataclass(frozen=True)
class ResultFile:
    attributes: dict[str, Any]
    table_attributes: dict[str, dict[str, Any]]
    tables: dict[str, dict[str, Column]]


def decode_attribute(value: Any) -> Any:
    """Returns the HDF5 attribute `value` with bytes and NumPy scalars as built-in types."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value.item() if isinstance(value, np.generic) else value


def read_attributes(group: h5py.Group) -> dict[str, Any]:
    return {name: decode_attribute(value) for name, value in group.attrs.items()}


def decode_strings(byte_strings: Array) -> Array:
    """Returns `byte_strings` as an array of str.

    One decode call is faster than h5py's call per element. NUL is a safe separator, because an
    HDF5 string cannot contain one.
    """
    text = b"\0".join(byte_strings).decode(errors="replace")
    return np.array(text.split("\0")[:len(byte_strings)], dtype=object)


def read_column(name: str, dataset: h5py.Dataset) -> Column:
    is_string = h5py.check_string_dtype(dataset.dtype) is not None
    attributes = dataset.attrs
    return Column(
        values=decode_strings(dataset[()]) if is_string else dataset[()],
        units=decode_attribute(attributes.get("units", "1")),
        long_name=decode_attribute(attributes.get("long_name", name)),
        dimensions=tuple(scales[0].name.rpartition("/")[2] if len(scales) else name
                         for scales in dataset.dims),
        states=dict(zip(map(int, np.atleast_1d(attributes.get("flag_values", []))),
                        decode_attribute(attributes.get("flag_meanings", "")).split())),
        has_checksum=dataset.fletcher32)


def read_table(group: h5py.Group) -> dict[str, Column]:
    names = dict.fromkeys([name for name in LEADING_COLUMNS if name in group] + list(group))
    return {name: read_column(name, group[name]) for name in names
            if isinstance(group[name], h5py.Dataset)}


def check_format_version(path: Path, attributes: dict[str, Any]) -> None:
    version = attributes.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"{path}: format version {version} exceeds the maximum supported version, "
                         f"{FORMAT_VERSION}; upgrade clustersim")
    if not isinstance(version, int) or attributes.get("program") != "clustersim":
        raise InputError(f"{path}: is an HDF5 file, but not a clustersim result")


def is_checksum_valid(stream: BinaryIO) -> bool:
    """Returns whether the HDF5 file ends with its own CRC-32, or has no bytes after its data."""
    stream.seek(0)
    superblock = stream.read(64).ljust(64, b"\0")
    offset = END_ADDRESS_OFFSETS[min(superblock[len(HDF5_SIGNATURE)], 2)]
    if stream.seek(0, io.SEEK_END) == int.from_bytes(superblock[offset:offset + 8], "little"):
        return True
    stream.seek(0)
    checksum = 0
    while block := stream.read(1 << 20):
        checksum = zlib.crc32(block, checksum)
    return checksum == CRC32_RESIDUE


def read_hdf5_tables(path: Path, file: h5py.File) -> ResultFile:
    attributes = read_attributes(file)
    check_format_version(path, attributes)
    # Indexing raises KeyError for a corrupt object, which `items` would return as None.
    groups = {name: file[name] for name in file if isinstance(file[name], h5py.Group)}
    return ResultFile(attributes, {name: read_attributes(group) for name, group in groups.items()},
                      {name: read_table(group) for name, group in groups.items() if len(group)})


def read_result_file(path: Path) -> ResultFile:
    """Returns every table of `path`. The file is closed, so that a later run can replace it."""
    try:
        stream = path.open("rb") if stat.S_ISREG(path.stat().st_mode) else io.BytesIO()
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
    with stream:
        if stream.read(len(HDF5_SIGNATURE)) != HDF5_SIGNATURE:
            raise InputError(f"{path}: is not a result file; expected an HDF5 file written by "
                             "`clustersim run` or `clustersim sweep`")
        if not is_checksum_valid(stream):
            raise InputError(f"{path}: is corrupt or truncated: its checksum does not match")
        try:
            # HDF5 locks a file that it opens by name, which fails on a file system without locks.
            with h5py.File(stream, "r") as file:
                return read_hdf5_tables(path, file)
        except InputError:
            raise
        except HDF5_ERRORS as error:
            raise InputError(f"{path}: is corrupt or truncated: {error}") from None
