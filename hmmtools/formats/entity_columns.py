"""Reads entity corpora in columns: a token and its label on each line; see hmm-entities(5)."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from hmmtools.errors import LineError
from hmmtools.formats.entity_record import EntityRecord, Span, validate_type_name

LABEL = re.compile(r"O|([BIMESLU])[-_](.+)")
POSITIONS = {"B": "B", "I": "I", "M": "M", "E": "E", "L": "E", "S": "S", "U": "S"}
MAX_SENTENCE_LINES, MAX_SENTENCE_LENGTH = 50_000, 1_000_000  # the latter counts all columns

Row = tuple[int, list[str]]  # a line's number and its columns


class Token(NamedTuple):
    line_number: int
    text: str
    position: str  # O, or one of POSITIONS' values
    entity_type: str


class ColumnLayout(NamedTuple):
    token_column: int
    label_column: int
    has_word_offsets: bool  # each character is followed by its offset in a word


def _split_columns(line: str) -> list[str]:
    """Split at TABs if the line has any, and else at spaces. The first token may be a space."""
    if "\t" in line.strip(" \t") or line.lstrip(" ").startswith("\t"):
        first, *others = line.rstrip().split("\t")
        return [first.strip(" ") or " ", *filter(None, map(str.strip, others))]
    columns = [column for column in line.rstrip().split(" ") if column]
    return [" ", *columns] if line.startswith(" ") and len(columns) == 1 else columns


def _is_comment(line: str) -> bool:
    """Tell a comment from the token #, which is followed by a label."""
    if line.startswith("# "):
        return not any(map(LABEL.fullmatch, line.split()[1:3]))
    return line.startswith("-DOCSTART-")


def _read_sentences(lines: Iterable[tuple[int, str]]) -> Iterator[list[Row]]:
    for is_token, group in groupby(lines, lambda item: bool(item[1].strip())):
        rows: list[Row] = []
        length = 0
        for line_number, line in group if is_token else ():
            length += len(line)
            if len(rows) == MAX_SENTENCE_LINES or length > MAX_SENTENCE_LENGTH:
                cause = (
                    f"a sentence has over {MAX_SENTENCE_LINES} lines or {MAX_SENTENCE_LENGTH} "
                    "characters; end each with a blank line"
                )
                raise LineError(line_number, cause)
            if not _is_comment(line):
                rows.append((line_number, _split_columns(line)))
        if rows:
            yield rows


def _detect_layout(rows: list[Row]) -> ColumnLayout:
    """Infer the layout from the first sentence, as hmm-entities(5) describes."""
    line_number, columns = rows[0]
    label_columns = [i for i in range(1, len(columns)) if LABEL.fullmatch(columns[i])]
    if not label_columns:
        raise LineError(
            line_number,
            "expected a JSON object, or a token and a label such as O or B-PER between spaces or "
            f"TABs, got {' '.join(columns)!r:.60}",
        )
    first_column = [columns[0] for _, columns in rows]
    is_numbered = label_columns[-1] > 1 and all(
        value == str(number) for number, value in enumerate(first_column, 1)
    )
    has_word_offsets = (
        len(rows) > 1
        and first_column[0][1:] == "0"
        and all(value[1:].isdecimal() for value in first_column)
    )
    return ColumnLayout(int(is_numbered), label_columns[-1], has_word_offsets)


def _parse_token(row: Row, layout: ColumnLayout) -> Token:
    line_number, columns = row
    label = columns[layout.label_column] if layout.label_column < len(columns) else ""
    if not (match := LABEL.fullmatch(label)):
        raise LineError(
            line_number,
            f"column {layout.label_column + 1} must hold O, or B, I, M, E or S with a hyphen and "
            f"a type, got {label!r:.60}",
        )
    text = columns[layout.token_column]
    text = text[0] if layout.has_word_offsets else text
    if not match[1]:
        return Token(line_number, text, "O", "")
    return Token(line_number, text, POSITIONS[match[1]], validate_type_name(match[2], line_number))


def _join_tokens(tokens: list[Token]) -> tuple[str, list[int]]:
    """Return the text and each token's offset. A space separates two words of ASCII letters."""
    chunks, starts, length, previous = [], [], 0, ""
    for token in tokens:
        edges = previous[-1:] + token.text[0]
        if previous and len(previous + token.text) > 2 and edges.isascii() and edges.isalpha():
            chunks.append(" ")
            length += 1
        chunks.append(token.text)
        starts.append(length)
        length, previous = length + len(token.text), token.text
    return "".join(chunks), starts


class LabelDecoder:
    """Turns the labels of one file into entities.

    The file is BIO until it has an M, E or S label. From then on every entity must end with E or S,
    and an earlier one that did not is an error.
    """

    def __init__(self, is_strict: bool) -> None:
        self._is_strict = is_strict
        self._marks_ends = False
        self._first_unclosed: Token | None = None

    def _reject(self, token: Token, cause: str) -> None:
        if self._is_strict:
            raise LineError(token.line_number, cause)

    def decode_sentence(self, tokens: list[Token]) -> Iterator[tuple[int, int]]:
        """Yield the indexes of each entity's first and last tokens."""
        self._marks_ends |= any(token.position in "MES" for token in tokens)
        if self._marks_ends and self._first_unclosed:
            unclosed = self._first_unclosed
            raise LineError(unclosed.line_number, _describe_unclosed(unclosed))
        first: int | None = None
        for index, token in enumerate([*tokens, Token(0, "", "O", "")]):
            is_inner = token.position in "IME"
            if first is not None and not (
                is_inner and token.entity_type == tokens[first].entity_type
            ):
                if not self._marks_ends:
                    self._first_unclosed = self._first_unclosed or tokens[index - 1]
                    yield first, index - 1
                elif not is_inner:
                    self._reject(tokens[index - 1], _describe_unclosed(tokens[index - 1]))
                first = None
            if token.position in "BS":
                first = index
            elif is_inner and first is None:
                label = f"{token.position}-{token.entity_type}"
                self._reject(token, f"{label} continues no entity of its type; start one with B")
            if token.position in "ES" and first is not None:
                yield first, index
                first = None


def _describe_unclosed(token: Token) -> str:
    return (
        f"an entity ends with {token.position}-{token.entity_type} in a file that has M, E or S "
        "labels; end it with E, or label a single token S"
    )


def read_column_records(
    lines: Iterable[tuple[int, str]], is_strict: bool
) -> Iterator[EntityRecord]:
    """Unless `is_strict`, an illegal sequence of labels is no entity, and no error."""
    layout: ColumnLayout | None = None
    decoder = LabelDecoder(is_strict)
    for rows in _read_sentences(lines):
        layout = layout or _detect_layout(rows)
        tokens = [_parse_token(row, layout) for row in rows]
        text, starts = _join_tokens(tokens)
        entities: list[Span] = [
            (starts[first], starts[last] + len(tokens[last].text), tokens[first].entity_type)
            for first, last in decoder.decode_sentence(tokens)
        ]
        yield EntityRecord(tokens[0].line_number, text, entities)
