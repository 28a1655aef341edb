"""Detects the delimiter and the columns of a word list, and parses its rows; see hmm-words(5)."""

import csv
import re
from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import NamedTuple

from hmmtools.errors import LineError
from hmmtools.formats import wordlist_entry
from hmmtools.formats.wordlist_entry import HEADER_HINT, KNOWN_TAGS, Entry, has_han, is_number

_COLUMN_NAMES = {
    "word": "words?|terms?|tokens?|text|keywords?|name|[单單]?[词詞][语語汇彙条條]?|名[称稱]"
    "|[关關][键鍵][词詞字]|停用[词詞]|[术術][语語]",
    "count": r"freq\w*|counts?|weight|[词詞][频頻]|[频頻][率次数數]|次[数數]|[权權]重",
    "tag": "tags?|pos|flag|label|type|category|[词詞]性|[标標][签籤]|[类類][别別型]",
    "id": r"id|index|rank|code|no\.|#|unnamed: 0|[序编編][号號]|[代编編][码碼]|排名",
    "note": "notes?|comments?|remarks?|pinyin|[备備][注註]|[说說]明|拼音",
}
_AMBIGUOUS_TAG_MESSAGE = f"may be a word, a tag or a column name; {wordlist_entry.ROW_HINT}"
_match_role = re.compile("|".join(f"(?P<{k}>{v})" for k, v in _COLUMN_NAMES.items())).fullmatch
_is_comment_or_blank = re.compile(r"\s*((#+|//) +[^\d\s]|```\w*$|sep=.$|$)").match
# A line with the delimiter D beside a word, unless it is JSON, has a TAB or ends as jieba's do.
_ROW_PATTERN = r'(?![\[{]|.*\t|.*[^D] \d+( [a-z]+)?$).*?([字"] ?D|D ?[字"]|[a-z]D\d|\dD[a-z])'


class Layout(NamedTuple):
    """A line with the delimiter is a row of cells; any other line has space-separated fields."""

    delimiter: str = "\t"
    roles: tuple[str, ...] = ("word",)  # of the leading columns; "" for a column with no name
    has_header: bool = False
    skipped_line_count: int = 0
    has_counts: bool = False
    is_rime: bool = False

    def parse_entries(self, line: str, next_lines: Iterable[str] = ()) -> list[Entry]:
        """Parse the row that starts at `line`. A quoted cell may continue in `next_lines`."""
        if _is_comment_or_blank(line) or (self.is_rime and line[0] == "#"):
            return []
        if self.is_rime:  # Cells are not quoted, and a weight such as 60% is not a count.
            cells = re.sub(r"\t[\d.]+%", "\t", line).strip(" ").split("\t")
        elif self.roles[0] == "word" and re.fullmatch(r'(?!"[^\t]+"\t)[^\t]*\t', line):
            return [Entry(" ".join(line.split()))]
        elif self.delimiter not in line and "\t" in line.strip():
            raise LineError(0, f"a TAB, where other lines have {self.delimiter!r}; use one of them")
        elif (
            self.delimiter in line.lstrip() or re.match(' *"[^"]', line) or self.roles[0] != "word"
        ):
            cells = split_cells(line, self.delimiter, next_lines)
        else:
            return wordlist_entry.parse_line(line, self.has_counts)
        return [self.parse_row(cells)] if any(cells) else []

    def parse_row(self, cells: list[str]) -> Entry:
        columns = list(zip_longest(self.roles, cells, fillvalue=""))
        word, count, tag = [dict(columns).get(role, "") for role in ("word", "count", "tag")]
        unnamed_cells = [cell for role, cell in columns if cell and not role]
        if not word or "\n" in word:
            raise LineError(0, "the word cell is empty or has a line break; fix or remove the row")
        if count and not is_number(count):
            raise LineError(0, f"the count {count!r:.40} is not a number; fix or clear the cell")
        if self.has_header and unnamed_cells:
            raise LineError(0, f"{unnamed_cells[0]!r:.40} is in an unnamed column; {HEADER_HINT}")
        if self.has_header:
            return Entry(" ".join(word.split()), count, tag)
        if "id" in self.roles and not is_number(cells[0]):
            raise LineError(0, f"{cells[0]!r:.40} is in a column of numbers; {HEADER_HINT}")
        entry = wordlist_entry.parse_cells(" ".join(word.split()), unnamed_cells)
        if self.delimiter != "\t" and _has_ambiguous_tag(entry, cells):
            raise LineError(0, f"{entry.tag!r:.40} {_AMBIGUOUS_TAG_MESSAGE}")
        return entry._replace(number=None) if "id" in self.roles and not entry.number else entry


def split_cells(line: str, delimiter: str, next_lines: Iterable[str] | None = None) -> list[str]:
    """Split a CSV row, strictly if `next_lines` is given. A lone " before a TAB is a word."""
    if line.startswith('"\t'):
        return line.split("\t")
    lines = (text.rstrip(" ") + "\n" for text in chain([line], next_lines or ()))
    is_strict = next_lines is not None
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=is_strict)
    try:
        return [cell.strip() for cell in next(rows)]
    except csv.Error as error:
        raise LineError(0, f"{error}; fix the quotation marks of this row") from None


def _has_ambiguous_tag(entry: Entry, cells: list[str]) -> bool:
    """Return whether the tag is neither a known tag nor the last cell after a count."""
    follows_count = entry.number and list(filter(None, cells))[-1] == entry.tag
    return bool(entry.tag) and entry.tag not in KNOWN_TAGS and not follows_count


def _get_roles(names: list[str]) -> list[str]:
    """Return the role of each column name, or "" for an unknown name."""
    matches = (_match_role(name.lower()) for name in names)
    return [str(match.lastgroup) if match else "" for match in matches]


def _are_numbers(cells: Iterable[str]) -> bool:
    return {bool(is_number(cell)) for cell in cells if cell} == {True}


def _detect_delimiter(lines: list[str]) -> str:
    """Return the delimiter between the names of a header, or beside a word in most lines."""
    masked_lines = [wordlist_entry.mask_han(line) for line in lines if any(map(str.isalpha, line))]
    for delimiter in filter("".join(masked_lines).count, ",;|，；:：/"):
        is_row = re.compile(_ROW_PATTERN.replace("D", re.escape(delimiter)), re.IGNORECASE).match
        is_header = sum(map(bool, _get_roles(lines[0].split(delimiter)))) > 1
        if is_header or 2 * sum(map(bool, map(is_row, masked_lines))) > len(masked_lines):
            return delimiter
    return "\t"


def _parse_header(names: list[str], columns: list[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the role of each column. `columns` contains the cells below the header."""
    roles = _get_roles(names)
    if not names[0] and _are_numbers(columns[0]):  # the index of a data frame
        roles[0] = "id"
    unknown_names = [name for name, role in zip(names, roles, strict=True) if name and not role]
    if len(unknown_names) == 1 and set(roles) <= {"", "id", "count"}:
        roles[names.index(unknown_names.pop())] = "word"  # No other column can have the words.
    if unknown_names:
        raise LineError(0, f"unknown column name {unknown_names[0]!r:.40}; {HEADER_HINT}")
    if roles.count("word") != 1 or roles.count("count") > 1 or roles.count("tag") > 1:
        raise LineError(0, f"the header lacks a word column or repeats a role; {HEADER_HINT}")
    if _are_numbers(columns[roles.index("word")]) and not _are_numbers(chain(*columns)):
        raise LineError(0, f"the word column has only numbers; {HEADER_HINT}")
    return tuple(roles)


def _detect_word_column(rows: list[list[str]]) -> tuple[str, ...]:
    """Return the leading roles of a table with no header, unless its first row may be one."""
    columns = list(zip_longest(*rows, fillvalue=""))
    has_ids = _are_numbers(columns[0]) and not _are_numbers(chain(*columns))
    words, other_cells = columns[has_ids], list(filter(None, chain(*columns[has_ids + 1 :])))
    has_han_elsewhere = any(map(has_han, other_cells)) and not any(map(has_han, words))
    if has_han_elsewhere or (has_ids and _are_numbers(words)):
        raise LineError(0, f"{words[0]!r:.40} may be a word, an id or a tag; {HEADER_HINT}")
    entry = wordlist_entry.parse_cells(words[0], list(filter(None, rows[0][has_ids + 1 :])))
    if rows[1:] and _has_ambiguous_tag(entry, rows[0]) and other_cells.count(entry.tag) < 2:
        raise LineError(0, f"{entry.tag!r:.40} {_AMBIGUOUS_TAG_MESSAGE}")
    return ("id", "word") if has_ids else ("word",)


def _detect_columns(lines: list[str], header_line_count: int) -> Layout:
    """Return the layout of non-blank `lines`. `header_line_count` applies if there is a header."""
    delimiter = _detect_delimiter(lines)
    rows = [split_cells(line, delimiter) for line in lines]
    if any(rows[0][1:]) and any(_get_roles(rows[0])) and not any(map(is_number, rows[0])):
        records = csv.reader(lines[1:], delimiter=delimiter, skipinitialspace=True)
        columns = [column[1:] for column in zip_longest(rows[0], *records, fillvalue="")]
        return Layout(delimiter, _parse_header(rows[0], columns), True, header_line_count)
    if any(len(set(_get_roles(row)) - {""}) > 1 for row in rows[1:5]):
        raise LineError(0, "this line is above the header; remove it, or start it with '# '")
    roles = _get_roles(" ".join(rows[0]).split())  # of a header with one cell
    is_header = roles[:1] == ["word"] and all(roles) and bool(rows[1:]) and lines[0][-1] != "\t"
    has_counts = 2 * sum(_are_numbers(row[0].split()[1:2]) for row in rows) > len(rows)
    layout = Layout(delimiter, ("word",), False, header_line_count * is_header, has_counts)
    table = [row for row in rows if any(row[1:])]
    return layout._replace(roles=_detect_word_column(table)) if table else layout


def detect_layout(text: str) -> Layout:
    """Return the layout of a list that starts with the whole lines in `text`. Raises LineError."""
    front_matter, terminator, _ = re.sub("#.*", "", text).partition("\n...\n")
    if terminator and re.search("(?m)^name:", front_matter):  # Rime's YAML
        match = re.search(r"(?m)^columns:(([-\[\],\s]+(text|code|weight|stem)\b)+)", front_matter)
        names = re.findall(r"\w+", match[1] if match else "text code weight stem")
        roles = tuple(role or "note" for role in _get_roles(names))
        return Layout("\t", roles, True, front_matter.count("\n") + 2, is_rime=True)
    lines = [line[:1000] for line in text.split("\n")]
    indexes = [
        i for i, line in enumerate(lines) if line.strip(',;\t "') and not _is_comment_or_blank(line)
    ]
    try:
        return _detect_columns([lines[i] for i in indexes], indexes[0] + 1) if indexes else Layout()
    except LineError as error:
        raise LineError(indexes[0], str(error)) from None
