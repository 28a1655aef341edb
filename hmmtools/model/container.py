"""The container format: one msgpack map of named sections with a checksum; see hmm-model(5).

msgpack would copy each table that it reads or writes. This module therefore handles the header of a
binary value itself, and refers to the data through a memoryview.
"""

import io
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, NamedTuple

import msgpack

from hmmtools.errors import HmmError
from hmmtools.native.memory import allocate_zeros, round_to_huge_pages

FORMAT, VERSION = "hmmtools-model", 2
MAX_FILE_SIZE = 1 << 31  # bytes

ChunkList = list[bytes | memoryview]

_HEADER_SIZE = 64  # bytes; enough for the first three keys
_BIN8, _BIN32 = 0xC4, 0xC6  # msgpack type bytes
_CACHE_LINE_SIZE = 64


def _compute_checksum(chunks: ChunkList) -> bytes:
    value = 0
    for chunk in chunks:
        value = zlib.crc32(chunk, value)
    return value.to_bytes(4, "big")


def pack_binary(data: bytes | memoryview) -> ChunkList:
    """Return `data` as a msgpack binary value, without copying it."""
    return [bytes([_BIN32]) + len(data).to_bytes(4, "big"), data]


def _pack_items(sections: Mapping[str, ChunkList]) -> ChunkList:
    return [chunk for name, value in sections.items() for chunk in (msgpack.packb(name), *value)]


def encode_sections(sections: Mapping[str, ChunkList]) -> ChunkList:
    """Return the chunks of a file, given the packed chunks of each section."""
    header_fields = {"format": FORMAT, "version": VERSION, "checksum": bytes(4)}
    header = msgpack.Packer().pack_map_header(len(header_fields) + len(sections))
    items = _pack_items({name: [msgpack.packb(value)] for name, value in header_fields.items()})
    header += b"".join(items)[:-4]  # without the checksum's placeholder
    body = _pack_items(sections)
    return [header, _compute_checksum([header, *body]), *body]


def _parse_header(header: bytes, name: str) -> tuple[int, int]:
    """Return the format version and the offset of the checksum."""
    if not header:
        raise HmmError(f"{name}: the model is empty; see why the command that wrote it failed")
    unpacker = msgpack.Unpacker()
    unpacker.feed(header)
    try:
        unpacker.read_map_header()
        *signature, version = (unpacker.unpack() for _ in range(4))
    except ValueError, msgpack.UnpackException:
        signature, version = [], None
    if signature != ["format", FORMAT, "version"] or type(version) is not int:
        cause = "not a model, or one with a damaged start; make one with hmm-fit or hmm-model"
        raise HmmError(f"{name}: {cause}")
    if version > VERSION:
        cause = f"the model is in a newer format than version {VERSION}; upgrade hmmtools"
        raise HmmError(f"{name}: {cause}")
    return version, unpacker.tell() + len(msgpack.packb("checksum")) + 2


class Container(NamedTuple):
    data: memoryview  # aligned so that it ends on a cache line boundary
    version: int
    # The data of a binary value; any other value is still packed.
    sections: dict[str, memoryview]


@contextmanager
def wrap_format_errors(name: str) -> Iterator[None]:
    """Convert a parsing error to an HmmError that reports the file `name` as damaged."""
    try:
        yield
    except (ValueError, TypeError, LookupError, msgpack.UnpackException) as error:
        cause = error if type(error) is ValueError else "a field is missing or malformed"
        raise HmmError(f"{name}: the model is damaged: {cause}; copy it or fit it again") from None


def check_section_size(key: str, data: bytes | memoryview, expected_size: int) -> None:
    if len(data) != expected_size:
        raise ValueError(f"{key} must have {expected_size} bytes, got {len(data)}")


def read_container(file: IO[bytes], name: str) -> Container:
    """Read `file`, verify its checksum and locate its sections. `name` is for error messages."""
    header = file.read(_HEADER_SIZE)
    version, offset = _parse_header(header, name)
    if not file.seekable():
        file = io.BytesIO(header + file.read(MAX_FILE_SIZE))
    size = min(file.seek(0, os.SEEK_END), MAX_FILE_SIZE)
    padding = -size % _CACHE_LINE_SIZE
    data = allocate_zeros(round_to_huge_pages(size + padding))[padding:][:size]
    file.seek(0)
    assert isinstance(file, io.BufferedIOBase)
    file.readinto(data)
    with wrap_format_errors(name):
        if data[offset : offset + 4] != _compute_checksum([data[:offset], data[offset + 4 :]]):
            raise ValueError("it is cut short or was changed")
        return Container(data, version, _split_sections(data))


def _measure_value(data: memoryview, is_map_header: bool = False) -> tuple[int, int]:
    """Return the size in bytes of the msgpack value at the start of `data`, and None.

    With `is_map_header`, return the size of the map's header and its number of entries.
    """
    buffer_size = 256
    while True:
        unpacker = msgpack.Unpacker(
            max_buffer_size=buffer_size,
            max_map_len=MAX_FILE_SIZE,
            max_array_len=MAX_FILE_SIZE,
            max_str_len=MAX_FILE_SIZE,
        )
        unpacker.feed(data[:buffer_size])
        try:
            length = unpacker.read_map_header() if is_map_header else unpacker.skip()
            return unpacker.tell(), length
        except msgpack.OutOfData:
            if buffer_size >= len(data):
                raise
            buffer_size *= 4


def _split_sections(data: memoryview) -> dict[str, memoryview]:
    sections = {}
    offset, count = _measure_value(data, is_map_header=True)
    for _ in range(count):
        start = offset + _measure_value(data[offset:])[0]
        name = msgpack.unpackb(data[offset:start])
        if _BIN8 <= data[start] <= _BIN32:
            length = data[start + 1 : start + 1 + (1 << data[start] - _BIN8)]
            start += 1 + len(length)
            offset = start + int.from_bytes(length, "big")
        else:
            offset = start + _measure_value(data[start:])[0]
        sections[name] = data[start:offset]
    if offset != len(data):
        raise ValueError(f"its length is wrong: expected {offset} bytes, got {len(data)}")
    return sections
