"""Parses one line or one row of a word list into entries; see hmm-words(5)."""

import re
from typing import NamedTuple

from hmmtools.errors import LineError

HAN = "[\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
ONE_ENTRY_HINT = "or end the line with a TAB if it is one entry"
HEADER_HINT = "name each column word, count, tag, id or note in a header line"
ROW_HINT = f"give one entry a line, or {HEADER_HINT}"
# The parts of speech of jieba, ICTCLAS and HanLP.
_TAGS = """
    a b c d e f g h i j k l m n o p q r s t u v w x y z ad ag al an bg bl cc df dg dl eng gb gbc gc
    gg gi gm gp mg mq mr mz nb nba nbc nbp nd nf ng nh nhd nhm ni nic nis nit nl nm nmc nn nnd nnt
    nr nr1 nr2 nrf nrfg nrj nrt ns nsf nt ntc ntcb ntcf ntch ntf nth nto nts ntu nw nx nz qg qt qv
    rg rr ry rz tg ud ude1 ude2 ude3 ug uj ul uv uz vd vf vg vi vl vn vq vshi vx vyou zg
"""
KNOWN_TAGS = frozenset(_TAGS.split())

_han_pattern = re.compile(HAN)
has_han = _han_pattern.search
_NUMERAL = r"[+-]?\d[\d,.'_ \xa0\u202f]*(?:[eE][+-]?\d+)?[%kK万次]?"
_is_numeral = re.compile(_NUMERAL).fullmatch
is_number = re.compile(f"{_NUMERAL}|NaN|nan|inf|null|None").fullmatch
_is_integer = re.compile(r"\d+(?:,\d{3})*").fullmatch
_is_name_suffix = re.compile(r"(?![A-Z]{3}|N[NRT]$|V[VA]$|JJ$)(.*\d.*|[A-Z]{1,2}|\W+)").fullmatch
_split_enumeration = re.compile(r" ?[、，；](?![^（(]*[）)]) ?").split  # outside parentheses

# These patterns apply to the result of `mask_han`.
_has_index = re.compile(r"\d+([.、)] ?| )字|'[a-z']+ ").match
_has_several_words = re.compile(
    r"""^[\[{] ?['"]|字[^\s字]* [^\s字]*字|字/字+/字|字{6}[。！？]"""
).search
_has_delimiter = re.compile(
    r"(字 ?|[a-z]{2})[,;|]\w|\w[,;|] ?字|字[:/：，；]([\d,]+|[a-z]+)$"
).search


class Entry(NamedTuple):
    word: str
    number: str | None = ""  # the count as written; None if the only number may be a row index
    tag: str = ""
    forbidden: bool = False


def mask_han(text: str) -> str:
    """Replace each Han character with 字, since a pattern that contains HAN compiles slowly."""
    return _han_pattern.sub("字", text)


def _is_hanlp_format(fields: list[str]) -> bool:
    """Return whether the fields are two or more pairs of a tag and a count."""
    has_pairs = len(fields) > 2 and len(fields) % 2 == 0 and not any(map(is_number, fields[::2]))
    return has_pairs and all(map(str.isdecimal, fields[1::2]))


def parse_cells(word: str, cells: list[str]) -> Entry:
    """Parse the non-empty cells after a word: a count, a tag, both, or HanLP's pairs."""
    if _is_hanlp_format(cells):
        return Entry(word, str(sum(int(count[:40]) for count in cells[1::2])), cells[0])
    count, tag, *extra_cells = *cells, "", ""
    if not is_number(count):
        count, tag = tag, count
    if any(extra_cells) or (count and not is_number(count)) or _is_numeral(tag):
        raise LineError(0, f"more cells than a word, a count and a tag; {ROW_HINT}")
    return Entry(word, count, tag)


def _parse_fields(fields: list[str], has_counts: bool) -> Entry:
    """Parse `word [count] [tag]` or `word tag count...`. The word may contain spaces."""
    if _is_hanlp_format(fields[1:]):
        return parse_cells(fields[0], fields[1:])
    is_count = is_number if has_counts else _is_integer
    count = tag = ""
    if len(fields) > 2 and is_count(fields[-2]) and not _is_numeral(fields[-1]):
        *fields, count, tag = fields
        is_ambiguous = bool(re.fullmatch("[A-Z][a-z]{2,}", tag))  # iPhone 15 Pro
    else:
        count = fields.pop() if fields[1:] and is_count(fields[-1]) else ""
        is_chinese_tag = count and len(fields) == 2 and all(map(has_han, fields))
        tag = fields.pop() if fields[1:] and (fields[-1] in KNOWN_TAGS or is_chinese_tag) else ""
        follows_han = has_han("".join(fields[:-1])) and not has_han(fields[-1])
        is_ambiguous = bool(follows_han and not tag and not _is_name_suffix(fields[-1]))  # su7, OK
    if is_ambiguous or ("." in count and fields[1:] and is_number(fields[-1])):
        cause = f"{(is_ambiguous and tag) or fields[-1]!r:.40} may be a tag or part of the word"
        raise LineError(0, f"{cause}; separate the fields with TABs, {ONE_ENTRY_HINT}")
    return Entry(" ".join(fields), count, tag, forbidden=count != "" and not count.strip("0."))


def parse_line(line: str, has_counts: bool) -> list[Entry]:
    """Parse a line of space-separated fields. With `has_counts`, 0.5 is a count too."""
    entry = _parse_fields(" ".join(line.split()).partition(" # ")[0].split(" "), has_counts)
    if entry.word.isalnum() or not any(map(str.isalpha, entry.word)):
        return [entry]
    masked_word = mask_han(entry.word)
    if _has_delimiter(masked_word):
        raise LineError(0, f"a delimiter that other lines lack; use TABs, {ONE_ENTRY_HINT}")
    if entry.number and " " not in entry.word:
        return [entry]
    if _has_index(masked_word):
        raise LineError(0, f"a number or a code is before the word; remove it, {ONE_ENTRY_HINT}")
    words = [entry.word] if entry.number or entry.tag else _split_enumeration(entry.word)
    if any(_has_several_words(mask_han(word)) for word in words):
        raise LineError(0, f"several words on a line; give one entry a line, {ONE_ENTRY_HINT}")
    return [entry._replace(word=word) for word in words if word]
