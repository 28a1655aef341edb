"""Scores a segmentation against the gold standard."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hmmtools.errors import HmmError, LineError
from hmmtools.evaluation._alignment import FIRST_TAG_CODE_POINT, MAX_TAG_COUNT, Comparison, Side
from hmmtools.io.text_reader import Block, Source, read_blocks
from hmmtools.segmentation._trie import Lexicon

Difference = tuple[int, str, str]  # the gold line's number, the gold words and the output words


class _Input(NamedTuple):
    name: str
    blocks: Iterator[Block]
    side: Side


def _compute_ratio(numerator: int, denominator: int) -> float | None:
    return numerator / denominator if denominator else None


class Evaluation:
    """One comparison. A `vocabulary` adds out-of-vocabulary scores, and `pos` adds tag scores."""

    def __init__(self, vocabulary: Lexicon | None, pos: bool = False) -> None:
        self._has_vocabulary, self._has_tags = vocabulary is not None, pos
        self._tag_names: list[str] = []  # shared with the Comparison
        self._tag_characters: dict[str, str] = {}
        self.counts = Comparison(vocabulary, self._tag_names if pos else None)

    def _encode_tag(self, tag: str) -> str:
        """Return the private-use character that represents `tag`."""
        if tag not in self._tag_characters:
            if len(self._tag_names) == MAX_TAG_COUNT:
                raise LineError(0, f"over {MAX_TAG_COUNT} tags; give word/TAG")
            self._tag_names.append(tag)
            self._tag_characters[tag] = chr(FIRST_TAG_CODE_POINT + len(self._tag_names))
        return self._tag_characters[tag]

    def encode_tags(self, blocks: Iterable[Block], separator: str) -> Iterator[bytes]:
        """Convert tokens of a word, `separator` and a tag to the input of `compare_files`.

        No token may be split between two blocks.
        """
        for block in blocks:
            lines = []
            with block.add_error_location():
                for line_index, line in enumerate(block.data.decode().split("\n")):
                    tokens = [token.rpartition(separator) for token in line.split()]
                    if untagged := [text for word, _, text in tokens if not word]:
                        cause = f"{untagged[0]!r:.40} has no tag; give word/TAG"
                        raise LineError(line_index, cause)
                    encoded = (f"{word}{self._encode_tag(tag)} " for word, _, tag in tokens)
                    lines.append("".join(encoded))
            yield "\n".join(lines).encode()

    def compare_files(self, gold: Source, output: Source, show: bool) -> Iterator[Difference]:
        """Read both files to the end. If `show` is true, yield the lines that differ."""
        counts = self.counts
        inputs = [
            _Input(gold.name, read_blocks(gold), counts.gold),
            _Input(output.name, read_blocks(output), counts.output),
        ]
        differences: list[Difference] = []
        ended_indices: list[int] = []
        while len(ended_indices) < 2 and not counts.is_misaligned:
            for i, (_, blocks, side) in enumerate(inputs):
                if side.is_exhausted and i not in ended_indices:
                    if block := next(blocks, None):
                        side.load_block(block.data)
                    else:
                        ended_indices.append(i)
            counts.compare_buffers(differences if show else None)
            yield from differences
            differences.clear()
            has_text_left = not (counts.gold.is_exhausted and counts.output.is_exhausted)
            if ended_indices and has_text_left and not counts.is_misaligned:
                self._check_same_text(gold, output)
                shorter, longer = inputs[ended_indices[0]], inputs[1 - ended_indices[0]]
                raise HmmError(
                    f"{shorter.name}:{shorter.side.line + 1}: ends here, but {longer.name} goes on "
                    f"at line {longer.side.line + 1}; give two files of the same text"
                )
        self._check_same_text(gold, output)
        if not counts.line_count:
            raise HmmError(f"{gold.name}: no words to score; give a segmented text")

    def _check_same_text(self, gold: Source, output: Source) -> None:
        """Raise HmmError if the files are misaligned, or differ in over half their characters."""
        counts = self.counts
        if counts.is_misaligned or 2 * counts.altered_character_count > counts.character_count:
            raise HmmError(
                f"{output.name}:{counts.altered_run_start}: not the text of {gold.name}; "
                "give the same lines in the same order, with spaces between the words"
            )

    def compute_scores(self) -> dict[str, float | None]:
        """Return the scores and counts by name. A ratio whose denominator is 0 is None."""
        counts = self.counts
        gold_count, output_count = counts.gold.word_count, counts.output.word_count
        scores: dict[str, float | None] = {
            "precision": counts.correct_count / output_count,
            "recall": counts.correct_count / gold_count,
            "f1": 2 * counts.correct_count / (gold_count + output_count),
            "crossing_per_1000": 1000 * counts.crossing_count / gold_count,
        }
        if self._has_tags:
            scores["pos_f1"] = 2 * counts.correct_tag_count / (gold_count + output_count)
            scores["pos_accuracy"] = _compute_ratio(counts.correct_tag_count, counts.correct_count)
        if self._has_vocabulary:
            scores["oov_rate"] = counts.oov_count / gold_count
            scores["oov_recall"] = _compute_ratio(counts.correct_oov_count, counts.oov_count)
        return scores | {
            "gold_words": gold_count,
            "output_words": output_count,
            "correct_words": counts.correct_count,
            "crossing_words": counts.crossing_count,
        }
