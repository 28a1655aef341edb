"""Reads a segmented corpus in any supported format as labeled characters."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import batched, chain
from typing import Literal

from hmmtools.errors import COUNT_OVERFLOW, HmmError, LineError, format_parameter
from hmmtools.formats import corpus_detection, corpus_validation, wordlist_entry
from hmmtools.formats._character_writer import CharacterWriter
from hmmtools.formats._count_records import MAX_COUNT
from hmmtools.formats._word_splitter import WordSplitter, write_list_entry
from hmmtools.io.text_reader import Block, Source, make_chunk_source, read_blocks, read_lines
lazy from hmmtools.formats.wordlist import map_entries

Format = Literal["words", "pos", "conllu", "freq"]

_WORDS_PER_BLOCK = 4096
_CONLLU_TAG_SEPARATOR = "\1"  # not a slash, which can be a tag in CoNLL-U
_is_count_like = re.compile(r"(?![A-Za-z]).*\d").match  # as 约500 is


def convert_corpus(
    source: Source,
    writer: CharacterWriter,
    format_name: Format | None = None,
    delimiter: bytes = b" ",
    pos: bool = False,
) -> Iterator[bytes]:
    """Pass the labeled characters of a corpus to `writer`, and yield its output in chunks.

    With `pos`, the characters have the part-of-speech tags of their words. If `format_name` is
    None, the corpus must look like plain words or, with `pos`, be tagged.
    """
    blocks, tag_separator = read_blocks(source), ""
    if delimiter.strip():
        blocks = _replace_delimiters(blocks, delimiter)
    if format_name == "freq":
        yield from _convert_word_list(source, *_peek_head(blocks), writer)
        return
    if pos:
        blocks, tag_separator = read_tagged_words(source, blocks)
    elif format_name == "conllu":
        blocks = _convert_conllu(_make_block_source(source, blocks), False)
    elif format_name == "pos":
        blocks, tag_separator = _convert_tagged_corpus(source, *_peek_head(blocks), False)
    elif format_name is None:
        blocks = corpus_validation.CorpusValidator().validate_blocks(blocks)
    splitter = WordSplitter(writer, tag_separator, pos)
    for block in blocks:
        with block.add_error_location():
            splitter.split_chunk(block.data)
        yield writer.take_output()


def check_format_has_pos(format_name: Format | None, pos: bool) -> None:
    if pos and format_name in ("words", "freq"):
        raise ValueError(f"the format {format_name} has no parts of speech to train on")


def check_delimiter(format_name: Format | None, delimiter: str) -> None:
    """Raise ValueError if `delimiter` cannot separate the words of a corpus in this format."""
    parameter = format_parameter("delimiter")
    if format_name in ("conllu", "freq"):
        raise ValueError(f"{parameter} does not go with {format_parameter('format', format_name)}")
    if not delimiter or "\n" in delimiter:
        raise ValueError(
            f"{parameter} must be one or more characters within a line, got {delimiter!r}"
        )


def read_tagged_words(source: Source, blocks: Iterator[Block]) -> tuple[Iterator[Block], str]:
    """Return a part-of-speech corpus as blocks of tagged tokens, and their tag separator."""
    head, blocks = _peek_head(blocks)
    if corpus_validation.is_conllu(head):
        return _convert_conllu(_make_block_source(source, blocks), True), _CONLLU_TAG_SEPARATOR
    return _convert_tagged_corpus(source, head, blocks, True)


def _peek_head(blocks: Iterator[Block]) -> tuple[str, Iterator[Block]]:
    """Return the start of the text, and an iterator over all its blocks."""
    consumed: list[Block] = []
    head = corpus_validation.CorpusHead()
    while not head.is_full() and (block := next(blocks, None)):
        consumed.append(block)
        head.add_block(block)
    if consumed:
        head.reject_entity_corpus(consumed[0].source)
    return head.get_text(), chain(consumed, blocks)


def _make_block_source(source: Source, blocks: Iterator[Block]) -> Source:
    return make_chunk_source(source.name, (block.data for block in blocks))


def _convert_tagged_corpus(
    source: Source, head: str, blocks: Iterator[Block], pos: bool
) -> tuple[Iterator[Block], str]:
    """Return blocks of words, and the tag separator, which is empty if no tags remain."""
    if not head:
        return blocks, ""
    corpus_format = (
        None if corpus_validation.is_conllu(head) else corpus_detection.detect_format(head, pos)
    )
    if pos and (not corpus_format or corpus_format.position_column):
        hint = f"give word/TAG or CoNLL-U, or leave out {format_parameter('pos')}"
        raise HmmError(f"{source.name}:1: these words have no parts of speech; {hint}")
    if not corpus_format:
        hint = corpus_validation.suggest_format(head) or f"leave out {format_parameter('format')}"
        cause = f"this text is not tagged as {format_parameter('format', 'pos')} reads"
        raise HmmError(f"{source.name}:1: {cause}; {hint}")
    blocks = corpus_detection.convert_to_words(blocks, corpus_format, pos)
    if corpus_format.position_column:
        return blocks, ""
    tag_separator = corpus_format.tag_separator.replace("(", "/") or "/" * pos
    ignored = [corpus_validation.INTERLEAVED_LABELS, corpus_validation.ONE_WORD_PER_LINE]
    if corpus_format.tag_separator:
        ignored += [corpus_validation.AFFIXED, corpus_validation.IN_RECORDS]
    validator = corpus_validation.CorpusValidator(ignored, tag_separator)
    return validator.validate_blocks(blocks), tag_separator


def _replace_delimiters(blocks: Iterable[Block], delimiter: bytes) -> Iterator[Block]:
    """Replace each `delimiter` with a space. The middle one of three in a row is a word."""
    remainder = b""
    for block in blocks:
        data = remainder + block.data
        end = len(data)
        if not data.endswith(b"\n"):  # defer bytes that may start a delimiter
            end = max(len(data) - 3 * len(delimiter), 0)
            while end > len(data) // 2 and (data[end] in delimiter or data[end] & 0xC0 == 0x80):
                end -= 1
        parts = [part.replace(delimiter, b" ") for part in data[:end].split(3 * delimiter)]
        remainder = data[end:]
        yield block._replace(data=(b" " + delimiter + b" ").join(parts))


def _convert_conllu(source: Source, pos: bool) -> Iterator[Block]:
    """Yield CoNLL-U as words, with tags if `pos`. A range is one word; empty nodes are skipped."""
    words: list[str] = []
    untagged: list[str] = []
    range_end = 0  # the last token id inside a multiword range
    previous_id = line_number = 0
    for line_number, line in read_lines(source):
        if line.lstrip().startswith("#"):
            continue
        columns = line.strip().split("\t")
        token_id = re.fullmatch(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?", columns[0])
        if len(columns) != 10 or not token_id:
            cause = "not CoNLL-U, which has ten columns with TABs between"
            hint = f"name the right {format_parameter('format')}"
            raise HmmError(f"{source.name}:{line_number}: {cause}; {hint}")
        if token_id[2] == ".":
            continue
        if int(token_id[1]) <= previous_id:
            words.append("\n")
            range_end = 0
        previous_id = int(token_id[1]) - (token_id[2] == "-")
        if int(token_id[1]) > range_end:
            untagged = columns[1].split()
        if not token_id[2]:  # a range has the tag of its first part
            tag = columns[3] if columns[3] != "_" else columns[4]
            if pos and not _is_pos_tag(tag):
                cause = f"{tag!r:.40} is not a part of speech"
                raise HmmError(f"{source.name}:{line_number}: {cause}; correct it")
            words += [
                f"{word}{_CONLLU_TAG_SEPARATOR}{tag} " if pos else f"{word} " for word in untagged
            ]
            untagged = []
        range_end = max(range_end, int(token_id[3] or 0))
        if len(words) > _WORDS_PER_BLOCK:
            yield Block("".join(words).encode(), source, line_number)
            words = []
    yield Block("".join([*words, "\n"]).encode(), source, line_number)


def _is_pos_tag(name: str) -> bool:
    is_well_formed = bool(re.fullmatch(r"[^\s\d,][^\s,]*|,", name))
    return is_well_formed and len(name.encode()) < 32 and name not in "_^$"


@lru_cache(1024)  # most counts of a list are small, and so repeat
def _parse_count(text: str | None) -> int:
    """Return the integer count of a word list entry, or 1 if it has none. Raises LineError."""
    if text is None:
        raise LineError(0, "the first column may be a count or an index; put the word first")
    text = re.sub(r"(?<=\d)(?![十百千万萬亿億bekmw])[^\W\d]+$", "", text)  # 5次, but not 5万
    if re.fullmatch(r"\d{1,3}(([,'_ \xa0\u202f])\d{3})(\2\d{3})*", text):
        text = re.sub(r"\D", "", text)
    match = re.fullmatch(r"\+?(\d{1,40})(?:\.(\d{0,20}))?(?:[eE]\+?(\d{1,2}))?", text or "1")
    if match and (match[3] or len(match[2] or "") != 3):  # 5.000 may be five thousand
        fraction = match[2] or ""
        numerator = int(match[1] + fraction) * 10 ** int(match[3] or 0)
        count, remainder = divmod(numerator, 10 ** len(fraction))
        if not remainder:
            return int(count)
    raise LineError(0, f"{text:.40} is not a count; write a whole number")


def _parse_entry(entry: wordlist_entry.Entry) -> tuple[list[str], int]:
    """Return the words of a word list entry, and their count. Raises LineError."""
    if entry.forbidden:
        return [], 0
    is_count_in_tag = entry.number == "" and _is_count_like(entry.tag)
    count = max(_parse_count(entry.tag if is_count_in_tag else entry.number), 1)
    if count > MAX_COUNT:
        raise LineError(0, COUNT_OVERFLOW)
    return entry.word.replace("\ufeff", " ").split(), count


def _convert_word_list(
    source: Source, head: str, blocks: Iterator[Block], writer: CharacterWriter
) -> Iterator[bytes]:
    if _is_corpus(head):
        default_hint = f"for segmented text, leave out {format_parameter('format')}"
        hint = corpus_validation.suggest_format(head) or default_hint
        raise HmmError(f"{source.name}:1: this is not a word list; {hint}")
    entries = map_entries(_make_block_source(source, blocks), _parse_entry)
    for batch in batched(entries, _WORDS_PER_BLOCK, strict=False):
        for words, count in batch:
            for word in words:
                write_list_entry(writer, word.encode(), count)
        yield writer.take_output()


def _is_corpus(head: str) -> bool:
    """Return whether `head` looks like running text rather than a word list."""
    corpus_format = corpus_detection.detect_format(head)
    lines = [line for line in head.splitlines() if not line.startswith("#")]
    han_field_counts = (
        sum(map(bool, map(wordlist_entry.has_han, line.split(" ")))) for line in lines
    )
    has_sentences = 2 * sum(count > 2 for count in han_field_counts) > len(lines)
    has_bmes_labels = corpus_format and corpus_format.position_column
    return bool(has_sentences or corpus_validation.is_conllu(head) or has_bmes_labels)
