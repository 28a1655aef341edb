"""Detects a corpus whose tokens are not words, and suggests the format that would read it.

Only general symptoms decide whether a corpus is rejected; knowledge of particular formats affects
only the hint. The number of sampled lines grows with the logarithm of the file's length.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hmmtools.errors import HmmError, format_parameter
from hmmtools.formats import corpus_detection
from hmmtools.formats.wordlist_entry import HAN
from hmmtools.io.text_reader import Block, Source

HEAD_SIZE = 1 << 13  # bytes
STRIDE_DIVISOR = 50  # the sampling stride is the line number divided by this, made odd
# Lines after which a symptom on most of them is reported before the end of the file.
EARLY_CHECK_LINE_COUNT = 1000
MAX_SAMPLE_SIZE = 300  # bytes that are examined in each line
TOLERATED_LINE_COUNT = 3  # this many lines may have a symptom, unless they are most of the file


class Symptom(NamedTuple):
    cause: str
    max_fraction: float  # of the lines, above which a corpus is rejected
    min_line_count: int = 1  # distinct lines with the symptom that are needed for rejection


AFFIXED = Symptom("most words carry a tag or a separator", 0.04)
INTERLEAVED_LABELS = Symptom("each word has a tag, a number or a separator beside it", 0.6)
IN_RECORDS = Symptom("the text is inside CSV or JSON", 0.5)
UNSEGMENTED = Symptom("this text is not segmented", 0.04)
LONG_TOKENS = Symptom("this text is not segmented", 0.15, 2)
SINGLE_CHARACTERS = Symptom("each word is one character", 0.2)
ONE_WORD_PER_LINE = Symptom("each line is one word", 0.9, 20)

_ALPHABETS = "[\u0e00-\u109f\u1780-\u17ff]"  # Thai, Lao, Tibetan, Myanmar, Khmer: no spaces either
_UNSPACED = f"[{HAN[1:-1]}{_ALPHABETS[1:-1]}]"
_is_word = re.compile(rf"{_UNSPACED}|\\u[4-9]").search
_has_affix = re.compile(r"[!-/:-@[-`{-~｜／]|[，、；]$|[^ -~][a-z]+$").search
_has_record_syntax = re.compile(r'[^\0-\x7f][,;|"]|[,;|"][^\0-\x7f]').search
_is_label = re.compile(r"[\w.+-]+|[/|,;｜／]", re.ASCII).fullmatch
_has_clause = re.compile(f"{HAN}[，。！？]|[，。！？]{HAN}").search
_has_clause_length = re.compile(f"{HAN}{{16}}|{_ALPHABETS}{{40}}").search
_is_long = re.compile(f"{HAN}{{5}}|{_ALPHABETS}{{14}}").search


def _has_adjacent_words(text: str) -> bool:
    """Few corpora need this pattern, which is slow to compile, so it is compiled on first use."""
    return re.search(f"{_UNSPACED} {_UNSPACED}", text) is not None


def find_symptom(tokens: list[str], words: list[str], is_tagged: bool) -> Symptom | None:
    """Return the symptom of a line, if any.

    `words` are its tokens in an unspaced script. A long token may be a name: it is evidence of
    unsegmented text only if the line has few short words or, with `is_tagged`, none.
    """
    long_count = sum(map(bool, map(_is_long, words)))
    if 2 * sum(map(bool, map(_has_affix, words))) > len(words):
        return AFFIXED
    if any(map(_has_record_syntax, tokens)):
        return IN_RECORDS
    if any(map(_has_clause, words)):
        return UNSEGMENTED
    if not is_tagged and 2 * long_count >= len(words) and any(map(_has_clause_length, words)):
        return UNSEGMENTED
    label_count = sum(map(bool, map(_is_label, tokens)))
    if label_count >= max(len(words) - 1, 1) and not _has_adjacent_words(" ".join(tokens)):
        return INTERLEAVED_LABELS
    if long_count == len(words) or (not is_tagged and 2 * long_count > len(words)):
        return LONG_TOKENS
    if len(words) >= 12 and max(map(len, words)) == 1:
        return SINGLE_CHARACTERS
    return ONE_WORD_PER_LINE if len(tokens) == 1 else None


def is_conllu(sample: str) -> bool:
    return "\t_" in sample and re.search(r"(?m)^[0-9]+(\t[^\t\n]+){9}$", sample) is not None


def suggest_format(sample: str) -> str | None:
    """Return a hint that names the parameter for reading text like `sample`, if there is one."""
    if is_conllu(sample):
        return f"it looks like CoNLL-U; use {format_parameter('format', 'conllu')}"
    if corpus_detection.detect_format(sample):
        return f"it looks tagged; use {format_parameter('format', 'pos')}"
    if re.match(r"\s*[\[{(]\s*['\"]", sample):
        return "take the words out of the JSON or the list, and put spaces between them"
    lines = [line for line in sample.split("\n") if line.strip()]
    entry_count = sum(bool(re.fullmatch(r"\s*\S+(\s+[!-~]+){0,3}\s*", line)) for line in lines)
    if 2 * entry_count > len(lines):
        if 2 * sum(bool(re.search(r"[\s,;]\d", line)) for line in lines) > len(lines):
            as_list, as_words = (format_parameter("format", name) for name in ("freq", "words"))
            return f"for a word list use {as_list}, or {as_words} to read it as it is"
    separators = Counter(re.findall(r"(?<=[^ -~]) ?[!-/:-@\\^_|~、，｜／] ?", sample))
    for separator, _ in separators.most_common(1):
        delimiter = separator if separator[0] == " " else separator.strip()
        words = [word for word in sample.split(separator) if _is_word(word)]
        if len(words) > 1 and 2 * sum(len(word.strip()) < 5 for word in words) > len(words):
            option = format_parameter("delimiter", delimiter)
            return f"the words seem to be separated by {delimiter!r}; use {option}"
    return None


def _get_default_hint(symptom: Symptom) -> str:
    word_list_hint = f"for a word list, use {format_parameter('format', 'freq')}"
    hints = {
        SINGLE_CHARACTERS: "put spaces between words only",
        ONE_WORD_PER_LINE: word_list_hint,
        INTERLEAVED_LABELS: f"leave only words and spaces; {word_list_hint}",
    }
    return hints.get(symptom, "leave only words, with spaces between them")


class CorpusHead:
    """The first lines of a file, or the first tokens of a long line, for format detection."""

    def __init__(self) -> None:
        self._data = b""

    def is_full(self) -> bool:
        return len(self._data) > HEAD_SIZE

    def add_block(self, block: Block) -> None:
        if not self.is_full():
            self._data = (self._data + block.data).lstrip()

    def get_text(self) -> str:
        data = self._data
        if self.is_full():
            end = (
                data.rfind(b"\n", 0, HEAD_SIZE) + 1
                or data.rfind(b" ", 0, HEAD_SIZE) + 1
                or HEAD_SIZE
            )
            data = data[:end]
        return data.decode(errors="ignore")

    def reject_entity_corpus(self, source: Source) -> None:
        """Raise HmmError for a named-entity corpus, whose tag O does not give word boundaries."""
        text = self.get_text()
        tags = re.findall(r"(?<=\S)[ \t,;/_]+(O|[BIMESLU](?:[-_][A-Za-z][\w.]*)?)(?!\S)", text)
        has_entity_tags = (
            "O" in tags and len(tags) > 0.9 * len(re.findall(f"{_UNSPACED}+", text)) > 0
        )
        if not has_entity_tags:
            return
        corpus_format = corpus_detection.detect_format(text)
        if not (corpus_format and corpus_format.position_column):
            raise HmmError(
                f"{source.name}:1: this is a corpus of names, whose tag O does not say where words "
                "end; give segmented text"
            )


class CorpusValidator:
    """Samples the lines of one file, and raises HmmError if too many have a symptom.

    Symptoms in `ignored` are not counted, and a tag after `tag_separator` is removed from each
    token.
    """

    def __init__(self, ignored: Iterable[Symptom] = (), tag_separator: str = "") -> None:
        self._head = CorpusHead()
        self._ignored = set(ignored)
        self._tag_separator = tag_separator or " "
        self._line_count = 0  # sampled lines, each weighted by its stride
        self._word_count = self._single_character_count = 0  # in the sampled lines
        self._weights: Counter[Symptom] = Counter()
        self._examples: dict[Symptom, list[tuple[int, str]]] = {}

    def validate_blocks(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Yield `blocks` unchanged while sampling their lines."""
        next_sample, within_line = 1, False
        for block in blocks:
            self._head.add_block(block)
            lines = block.data.split(b"\n")
            while (index := next_sample - block.line) < len(lines) - (not lines[-1]):
                stride = next_sample // STRIDE_DIVISOR | 1  # odd, for lines that alternate
                if index >= within_line:
                    sample = lines[index][:MAX_SAMPLE_SIZE].decode(errors="ignore")
                    self._sample_line(sample, next_sample, stride)
                next_sample += stride
            within_line = not block.data.endswith(b"\n")
            if self._line_count > EARLY_CHECK_LINE_COUNT:
                self._check_thresholds(block, is_partial=True)
            yield block
        if self._line_count:
            self._check_thresholds(block, is_partial=False)

    def _sample_line(self, line: str, line_number: int, weight: int) -> None:
        tokens = [token.rsplit(self._tag_separator, 1)[0] for token in line.split()]
        if words := list(filter(_is_word, tokens)):
            self._line_count += weight
            self._word_count += len(words)
            self._single_character_count += sum(len(word) == 1 for word in words)
            symptom = find_symptom(tokens, words, bool(self._ignored))
            if symptom and symptom not in self._ignored:
                self._weights[symptom] += weight
                self._examples.setdefault(symptom, []).append((line_number, line))

    def _check_thresholds(self, block: Block, is_partial: bool) -> None:
        """Reject the corpus if a symptom is too frequent.

        `is_partial` means that more text follows.
        """
        self._head.reject_entity_corpus(block.source)
        for symptom, weight in self._weights.most_common():
            if symptom is ONE_WORD_PER_LINE:
                weight += self._weights[LONG_TOKENS]
            fraction, examples = weight / self._line_count, self._examples[symptom]
            threshold = (
                max(symptom.max_fraction, 0.5)
                if is_partial or len(examples) <= TOLERATED_LINE_COUNT
                else symptom.max_fraction
            )
            if (
                fraction > threshold
                and len({line for _, line in examples}) >= symptom.min_line_count
            ):
                lines = (line for _, line in examples)
                sample = self._head.get_text() if fraction > 0.5 else "\n".join(lines)
                self._reject(block, examples[0][0], symptom, sample)
        if (
            not is_partial
            and self._word_count >= 20
            and self._single_character_count > 0.97 * self._word_count
        ):
            self._reject(block, 1, SINGLE_CHARACTERS, self._head.get_text())

    def _reject(self, block: Block, line_number: int, symptom: Symptom, sample: str) -> None:
        hint = _get_default_hint(symptom)
        if self._ignored:
            hint = "check that the tags are those of whole words"
        else:
            head = self._head.get_text()
            hint += f"; {format_parameter('format', 'words')} reads it as it is"
            hint = suggest_format(head if is_conllu(head) else sample) or hint
        raise HmmError(f"{block.source.name}:{line_number}: {symptom.cause}; {hint}")
