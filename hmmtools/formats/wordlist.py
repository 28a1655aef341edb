"""Reads word lists: dictionaries, phrases to split, stop words and frequency lists."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from hmmtools.errors import HmmError, LineError, add_error_location
from hmmtools.formats._entry_encoding import ENTRY_TYPES, pack_entry, pack_lines
from hmmtools.formats.wordlist_dialect import Layout, detect_layout
from hmmtools.formats.wordlist_entry import KNOWN_TAGS, ONE_ENTRY_HINT, Entry, has_han
from hmmtools.io.files import Path, open_sources
from hmmtools.io.text_reader import MAX_LINE_SIZE, Block, Source, make_line_source, read_blocks

SAMPLE_SIZE = 1 << 13  # bytes from which the layout is detected

_is_uppercase_tag = re.compile(r"[A-Z]{3}[A-Z\d_-]*|N[NRT]|V[VA]|JJ|[A-Z]g|\w+_\w+").fullmatch


def _read_layout(source: Source) -> tuple[Layout, Iterator[Block], bool]:
    """Return the layout, the blocks after the header, and whether the sample has quotes."""
    remaining_blocks, sample = read_blocks(source, MAX_LINE_SIZE), b""
    while len(sample) < SAMPLE_SIZE and (block := next(remaining_blocks, None)):
        sample += block.data
    with add_error_location(source.name, 1):
        layout = detect_layout(sample[: sample.find(b"\n", SAMPLE_SIZE) + 1 or None].decode())
    line_count = layout.skipped_line_count
    first_block = Block(sample.split(b"\n", line_count)[-1], source, 1 + line_count)
    return layout, chain([first_block], remaining_blocks), b'"' in sample


def _map_entries[Result](
    layout: Layout, text_blocks: Iterator[Block], file_name: str, convert: Callable[[Entry], Result]
) -> Iterator[Result]:
    numbered_lines = chain.from_iterable(
        enumerate(block.data.decode().split("\n")[:-1], block.line) for block in text_blocks
    )
    next_lines = (line for _, line in numbered_lines)
    for line_number, line in numbered_lines:
        try:
            yield from map(convert, layout.parse_entries(line, next_lines))
        except LineError as error:
            raise HmmError(f"{file_name}:{line_number}: {error}") from None


def map_entries[Result](source: Source, convert: Callable[[Entry], Result]) -> Iterator[Result]:
    """Yield `convert(entry)` for each entry. A LineError from `convert` gets the line number."""
    layout, text_blocks, _ = _read_layout(source)
    return _map_entries(layout, text_blocks, source.name, convert)


def _pack_parsed_entries(source: Source, entry_type: str) -> Iterator[bytes]:
    """Yield the packed entries of a list, through the compiled fast path if the layout allows."""

    def pack_parsed_entry(entry: Entry) -> bytes:
        is_forbidden = entry.forbidden and entry_type == "entry"
        return pack_entry(entry.word, "forbidden" if is_forbidden else entry_type, entry.tag)

    def pack_line(line: str) -> bytes:
        return b"".join(map(pack_parsed_entry, layout.parse_entries(line)))

    layout, text_blocks, has_quotes = _read_layout(source)
    if has_quotes or layout.has_header or layout.roles != ("word",) or layout.delimiter != "\t":
        yield b"".join(_map_entries(layout, text_blocks, source.name, pack_parsed_entry))
        return
    known_tags = frozenset(map(str.encode, KNOWN_TAGS))
    for block in text_blocks:
        with block.add_error_location():
            yield pack_lines(block.data, ENTRY_TYPES[entry_type], pack_line, known_tags)


def _check_untagged(line: str) -> None:
    """Reject a phrase to split that ends in a tag, which no text matches."""
    *words, last_field = re.split(r"\s+|(?<=\S)/", line.strip())
    is_tag = last_field in KNOWN_TAGS or _is_uppercase_tag(last_field)
    if is_tag and any(map(has_han, words)) and not line.endswith("\t"):
        raise LineError(0, f"{last_field:.40} looks like a tag; remove the tags, {ONE_ENTRY_HINT}")


def _pack_verbatim_line(line: str, entry_type: str, tag: str) -> bytes:
    if entry_type == "split":
        _check_untagged(line)
    return pack_entry(" ".join(line.split()), entry_type, tag)


def _pack_verbatim_lines(source: Source, entry_type: str, tag: str = "") -> Iterator[bytes]:
    """Yield packed entries, one for each line, without parsing counts or tags."""
    for block in read_blocks(source, MAX_LINE_SIZE):
        with block.add_error_location():
            yield pack_lines(block.data, 0, lambda line: _pack_verbatim_line(line, entry_type, tag))


def pack_source(source: Source, entry_type: str) -> bytes:
    """Pack a list for a Lexicon. If `entry_type` is "split", each line is one phrase."""
    if entry_type == "split":
        return b"".join(_pack_verbatim_lines(source, entry_type))
    return b"".join(_pack_parsed_entries(source, entry_type))


def pack_files(paths: Iterable[Path], entry_type: str = "entry") -> Iterator[bytes]:
    return (pack_source(source, entry_type) for source in open_sources(paths))


def pack_words(words: Sequence[str], entry_type: str = "entry", tag: str = "") -> bytes:
    if len(words) == 1 and str.isprintable(words[0]):  # fast path for calls in a loop
        with add_error_location("words", 1):
            return _pack_verbatim_line(words[0], entry_type, tag)
    return b"".join(_pack_verbatim_lines(make_line_source("words", words), entry_type, tag))
