"""Reads text as blocks of normalized UTF-8. Only this module handles encodings, BOMs and CRLF."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from hmmtools.errors import HmmError, add_error_location, format_parameter
from hmmtools.io._utf8 import find_invalid_byte, normalize_lines

BLOCK_SIZE = 1 << 17  # bytes
MAX_LINE_SIZE = 1 << 18  # bytes in a line of labeled characters, counts, CoNLL-U or a word list

# The encodings that Windows and browsers mean by these names.
ENCODING_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}


class Source(NamedTuple):
    """An input file. `read(size)` returns up to `size` bytes, as soon as any are available."""

    name: str
    read: Callable[[int], bytes]
    encoding: str | None = None  # None: UTF-8, and the user has no parameter to change that
    is_verbatim: bool = False  # whether its blocks keep byte order marks and the CR of CRLF


class Block(NamedTuple):
    """Whole lines, or part of a long line. Each file's last block ends in LF."""

    data: bytes
    source: Source
    line: int  # the number of its first line, from 1
    has_added_lf: bool = False  # whether it is the end of a file that has no final LF

    def make_encoding_error(self, offset: int) -> HmmError:
        """Return the error for an invalid byte at `offset` in `data`."""
        line = self.line + self.data.count(b"\n", 0, offset)
        remedy = f"name the right one with {format_parameter('encoding')}"
        if self.source.encoding is None:
            remedy = "convert the file with iconv"
        cause = f"not text in the encoding {self.source.encoding or 'utf-8'}"
        return HmmError(f"{self.source.name}:{line}: {cause}; {remedy}, or decompress it first")

    def add_error_location(self) -> AbstractContextManager[None]:
        return add_error_location(self.source.name, self.line)


def check_encoding(name: str) -> str:
    """Return `name`, or raise ValueError if it is not a text encoding."""
    try:
        " ".encode(name)
    except LookupError, ValueError:
        raise ValueError(f"{name!r} is not a text encoding; try gb18030 or big5") from None
    return name


def _handle_decode_error(error: UnicodeError, keep_invalid: bool) -> tuple[str, int]:
    """Escape invalid bytes if `keep_invalid` is true, and otherwise replace them by 0xFF.

    That byte never occurs in UTF-8, so the UTF-8 check later reports errors for every encoding.
    """
    assert isinstance(error, UnicodeDecodeError)
    invalid = error.object[error.start : error.end]
    if error.encoding == "gb18030" and invalid[0] == 0x80:  # the euro sign, as Windows writes it
        return "€", error.start + 1
    return invalid.decode("ascii", "surrogateescape") if keep_invalid else "\udcff", error.end


codecs.register_error("hmmtools.keep", partial(_handle_decode_error, keep_invalid=True))
codecs.register_error("hmmtools.replace", partial(_handle_decode_error, keep_invalid=False))


def _read_as_utf8(source: Source, read_size: int, keep_invalid: bool) -> Iterator[bytes]:
    """Yield the chunks of `source`, transcoded to UTF-8 but not validated."""
    chunks = iter(lambda: source.read(read_size), b"")
    encoding = codecs.lookup(source.encoding or "utf-8").name
    if encoding == "utf-8":
        yield from chunks
        return
    try:
        errors = "hmmtools.keep" if keep_invalid else "hmmtools.replace"
        for text in codecs.iterdecode(chunks, ENCODING_SUPERSETS.get(encoding, encoding), errors):
            yield text.encode("utf-8", "surrogateescape")
    except UnicodeError as error:
        remedy = f"name the right {format_parameter('encoding')}"
        raise HmmError(f"{source.name}:1: {error}; {remedy}") from None


def _split_at_line_ends(
    chunks: Iterable[bytes], max_size: int, cr_ends_line: bool
) -> Iterator[tuple[bytes, bool]]:
    """Yield whole lines as they arrive, and whether they are the last line and lack an LF.

    A line of over `max_size` bytes is yielded in parts, which are split between characters.
    """
    pending, is_within_line = bytearray(), False
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if cr_ends_line:  # exclude the last byte, which may be the first half of a CRLF
            end = max(end, chunk.rfind(b"\r", end, -1) + 1)
        if end:
            lines = b"".join((pending, memoryview(chunk)[:end]))
            pending[:] = memoryview(chunk)[end:]
            is_within_line = False
            yield lines, False
            continue
        pending += chunk
        if len(pending) > max_size + 4:
            # Hold back the last character, which may be incomplete.
            end = next((i for i in range(-1, -5, -1) if pending[i] & 0xC0 != 0x80), -1)
            yield bytes(memoryview(pending)[:end]), False
            del pending[:end]
            is_within_line = True
    if pending or is_within_line:
        yield bytes(pending), True


def read_raw_blocks(
    source: Source,
    max_line_size: int | None,
    cr_ends_line: bool,
    keep_invalid: bool = False,
    read_size: int = BLOCK_SIZE,
    keep_crlf: bool = False,
) -> Iterator[Block]:
    """Yield blocks that may contain invalid UTF-8.

    With `max_line_size`, the blocks hold whole lines, and a line of more bytes is an error. With
    `cr_ends_line`, a lone CR becomes an LF. Each CRLF becomes an LF, unless `keep_crlf` is true.
    With `keep_invalid`, bytes that the source's encoding cannot decode are passed on unchanged.
    """
    line, starts_line = 1, True
    chunks = _read_as_utf8(source, read_size, keep_invalid)
    for chunk, lacks_lf in _split_at_line_ends(chunks, max_line_size or BLOCK_SIZE, cr_ends_line):
        if lacks_lf and starts_line and chunk == codecs.BOM_UTF8 and not source.is_verbatim:
            break
        if lacks_lf:
            keeps_cr = chunk.endswith(b"\r") and not (keep_crlf or source.is_verbatim)
            chunk += b"\r\n" if keeps_cr else b"\n"
        if source.is_verbatim:
            data, line_count = chunk, chunk.count(b"\n")
        else:
            if keep_crlf and b"\r" in chunk:  # normalize_lines removes one CR before each LF
                chunk = chunk.replace(b"\r\n", b"\r\r\n")
            data, line_count = normalize_lines(chunk, starts_line)
        if cr_ends_line and b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            data, line_count = normalize_lines(data, starts_line)
        if max_line_size and not 0 <= data.find(b"\n") <= max_line_size:
            cause = f"a line of over {max_line_size} bytes; break it into shorter lines"
            raise HmmError(f"{source.name}:{line}: {cause}")
        yield Block(data, source, line, lacks_lf)
        line += line_count
        starts_line = data.endswith(b"\n")


def read_blocks(
    source: Source,
    max_line_size: int | None = None,
    cr_ends_line: bool = True,
    keep_crlf: bool = False,
) -> Iterator[Block]:
    """Yield blocks of valid UTF-8. At an invalid byte, yield the lines before it and then raise."""
    for block in read_raw_blocks(source, max_line_size, cr_ends_line, keep_crlf=keep_crlf):
        if (invalid_offset := find_invalid_byte(block.data)) >= 0:
            if end := block.data.rfind(b"\n", 0, invalid_offset) + 1:
                yield block._replace(data=block.data[:end])
            raise block.make_encoding_error(invalid_offset)
        yield block


def read_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Yield the line number and the text of each line that is not blank."""
    for block in read_blocks(source, MAX_LINE_SIZE):
        for line_number, line in enumerate(block.data.decode().split("\n"), block.line):
            if line and not line.isspace():
                yield line_number, line


def make_chunk_source(name: str, chunks: Iterable[bytes]) -> Source:
    """Return a source that reads one of `chunks` per call, such as the output of another stage."""
    nonempty_chunks = filter(None, chunks)
    return Source(name, lambda _: next(nonempty_chunks, b""))


def make_line_source(name: str, lines: Iterable[str]) -> Source:
    """Return a source that reads `lines`, which may or may not end in LF."""

    def encode_lines() -> Iterator[bytes]:
        data = bytearray()
        for line in lines:
            if not isinstance(line, str):
                raise TypeError(f"each item of {name} must be a str, not {type(line).__name__}")
            data += line.removesuffix("\n").encode(errors="surrogatepass") + b"\n"
            while len(data) > BLOCK_SIZE:
                yield bytes(data[:BLOCK_SIZE])
                del data[:BLOCK_SIZE]
        yield bytes(data)

    return make_chunk_source(name, encode_lines())
