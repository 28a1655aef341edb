"""Detects the format of a tagged corpus from its first lines, and converts it to word/TAG text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hmmtools.errors import LineError
from hmmtools.formats.wordlist_dialect import split_cells
from hmmtools.io.text_reader import MAX_LINE_SIZE, Block

_POSITION_PATTERN = re.compile(r"(?i)([BMEIS])[1-3]?(?:[-_]\w+)?")  # B, b, B2, B-SEG
_TAGGED_TOKEN_PATTERN = re.compile(
    r".+?(?:([/_#])[A-Za-z][]\w/$+-]*|(\()[A-Za-z][\w+-]*\))", re.ASCII
)


class CorpusFormat(NamedTuple):
    """Tokens with `tag_separator` before their tags or, if it is empty, one token per row."""

    tag_separator: str = ""
    word_column: int = 0
    # The column of BMES labels, if the tokens are characters.
    position_column: int | None = None
    separator: str = ""  # the column delimiter, if cells may be quoted


def _find_position_column(rows: list[list[str]], word_column: int) -> int | None:
    """Return the index of the column with BMES labels, if most words are single characters."""
    if sum(len(row[word_column]) == 1 for row in rows) < 0.8 * len(rows):
        return None
    for column in reversed(range(word_column + 1, min(map(len, rows)))):
        tags = [_POSITION_PATTERN.fullmatch(row[column]) for row in rows]
        letters = {tag[1].upper() for tag in tags if tag}
        if sum(map(bool, tags)) > 0.98 * len(rows) and letters & {"B", "S"}:
            return column
    return None


def _split_row(line: str, separator: str) -> list[str]:
    return list(filter(None, split_cells(line, separator))) if separator else line.split()


def _split_rows(text: str, separator: str) -> Iterator[list[str]]:
    return (_split_row(line, separator) for line in text.split("\n"))


def _detect_character_columns(head: str) -> CorpusFormat | None:
    for separator in "", "\t", ",", ";":
        if rows := [row for row in _split_rows(head, separator) if len(row) > 1]:
            word_column = int(all(row[0].isdigit() for row in rows) and min(map(len, rows)) > 2)
            if (column := _find_position_column(rows, word_column)) is not None:
                return CorpusFormat("", word_column, column, separator)
    return None


def _detect_inline_tags(head: str, allow_any_script: bool) -> CorpusFormat | None:
    masked = re.sub(r"(?<=\S/)(?![\0-\x7f])\w+(?!\S)", "x", head) if allow_any_script else head
    tokens = masked.split()
    separators = Counter(m[1] or m[2] for m in map(_TAGGED_TOKEN_PATTERN.fullmatch, tokens) if m)
    # With tags such as BME, a word may contain spaces, so most tokens may lack a tag.
    if not separators or (2 * separators.total() < len(tokens) and "ME" not in head):
        return None
    separator = separators.most_common(1)[0][0]
    pairs = [token.rstrip(")").rsplit(separator, 1) for token in tokens if separator in token[1:]]
    return CorpusFormat(separator, 0, _find_position_column(pairs, 0))


def _detect_word_columns(head: str) -> CorpusFormat | None:
    rows = list(filter(None, _split_rows(head, "")))
    sentence_count = len(re.findall(r"\S[^\S\n]*\n[^\S\n]*\n", head))
    if not 0 < 2 * sentence_count <= len(rows) or len({len(row) for row in rows}) > 1:
        return None
    word_column = int(len(rows[0]) > 1 and all(row[0].isdigit() for row in rows))
    # Exclude characters with other tags, which may have their index in the word, as in 喜0 欢1.
    has_only_characters = all(len(row[word_column].rstrip("0123456789")) <= 1 for row in rows)
    has_ascii_tags = all(cell.isascii() for row in rows for cell in row[word_column + 1 :])
    return CorpusFormat("", word_column) if has_ascii_tags and not has_only_characters else None


def detect_format(head: str, allow_any_script: bool = False) -> CorpusFormat | None:
    """Return the format of `head`. With `allow_any_script`, a tag after / need not be ASCII."""
    return (
        _detect_character_columns(head)
        or _detect_inline_tags(head, allow_any_script)
        or _detect_word_columns(head)
    )


def _align_blocks(blocks: Iterable[Block], terminator: bytes) -> Iterator[Block]:
    """Yield blocks that end at `terminator` or LF, carrying the remainder into the next block."""
    remainder = b""
    for block in blocks:
        data = remainder + block.data
        size = max(data.rfind(terminator), data.rfind(b"\n")) + 1
        remainder = data[size:] if len(data) - size < MAX_LINE_SIZE else b""
        yield block._replace(data=data[: len(data) - len(remainder)])


def _add_boundary_spaces(character: str, tag: str, line_index: int) -> str:
    """Return `character` with a space on each side where the BMES `tag` has a word boundary."""
    if not (position := _POSITION_PATTERN.fullmatch(tag)):
        raise LineError(line_index, f"{tag[:20]!r} is none of B, M, I, E and S; fix it")
    letter = position[1].upper()
    if letter == "B" and tag[1:2] in ("2", "3"):
        letter = "M"
    return " " * (letter in "BS") + character + " " * (letter in "ES")


def _convert_inline_characters(text: str, tag_separator: str) -> str:
    lines = []
    for line_index, line in enumerate(text.split("\n")):
        pairs = (token.rpartition(tag_separator) for token in line.split())
        spaced = (
            _add_boundary_spaces(character, tag.rstrip(")"), line_index)
            for character, _, tag in pairs
        )
        lines.append("".join(spaced))
    return "\n".join(lines)


def _strip_annotations(text: str, tag_separator: str) -> str:
    """Remove the line numbers, compound brackets and readings of the People's Daily corpus."""
    if tag_separator == "(":
        return re.sub(r"(?<=\S)\(([\w+-]+)\)(?!\S)", r"/\1", text)
    tag = rf"{tag_separator}[A-Za-z][\w+$-]*"
    if re.search(r"-\d\d-\d{3}-\d{3}", text):
        text = re.sub(rf"(?<!\S)\d{{8}}-\d\d-\d{{3}}-\d{{3}}{tag}", "", text)
    if "]" in text or "}" in text:
        text = re.sub(rf"({tag})(\]{tag_separator}?\w*)+(?=[\s\[])", r"\1 ", text, flags=re.ASCII)
        text = re.sub(rf"(?<!\S)\[+(?=[^\s\]]+{tag}\s)|\{{[a-z]\w*\}}(?={tag})", "", text)
    # The "tags" output format writes a word that contains spaces with one tag..
    if "ME" in text:
        text = re.sub(r"(?<!\S)([^\s/]+)(?=( [^\s/]+){0,40} [^\s/]+/BM+E\s)", r"\1/S", text)
    return text


def _convert_row(line: str, line_index: int, corpus_format: CorpusFormat, pos: bool) -> str:
    row = _split_row(line, corpus_format.separator)
    if not row:
        return "\n"
    if len(row) <= (corpus_format.position_column or corpus_format.word_column):
        if not line[0].isspace():  # else the token itself is a space
            raise LineError(line_index, "a column is missing; give each line the same")
        return " "
    if corpus_format.position_column:
        character, label = row[corpus_format.word_column], row[corpus_format.position_column]
        return _add_boundary_spaces(character, label, line_index)
    return "/".join(row[corpus_format.word_column :][: 1 + pos]) + " "


def _convert_columns(text: str, corpus_format: CorpusFormat, pos: bool) -> str:
    """Convert each distinct line once, since most lines of a block repeat an earlier one."""
    lines = text.split("\n")[:-1]
    converted: dict[str, str] = {}
    for line_index, line in enumerate(lines):
        if line not in converted:
            converted[line] = _convert_row(line, line_index, corpus_format, pos)
    return "".join(map(converted.__getitem__, lines))


def convert_to_words(
    blocks: Iterable[Block], corpus_format: CorpusFormat, pos: bool
) -> Iterator[Block]:
    """Yield space-separated words. Inline tags are kept; with `pos`, column tags follow a /."""
    for block in _align_blocks(blocks, b" " if corpus_format.tag_separator else b"\n"):
        with block.add_error_location():
            text = block.data.decode()
            if not corpus_format.tag_separator:
                data = _convert_columns(text, corpus_format, pos).encode()
            elif corpus_format.position_column:
                data = _convert_inline_characters(text, corpus_format.tag_separator).encode()
            else:
                data = _strip_annotations(text, corpus_format.tag_separator).encode()
        yield block._replace(data=data)
    yield block._replace(data=b"\n")
