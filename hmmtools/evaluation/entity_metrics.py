"""Precision, recall and F1 of entities, by exact match of span and type."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, zip_longest

from hmmtools.errors import HmmError
from hmmtools.formats.entity_corpus import read_entity_corpus
from hmmtools.formats.entity_record import EntityRecord, Span
from hmmtools.io.text_reader import Source

MAX_LINE_SIZE = 16 << 20  # bytes

Scores = dict[str, float]


def _read_records(source: Source) -> Iterator[EntityRecord]:
    records = read_entity_corpus(source, MAX_LINE_SIZE, is_strict=False)
    return (record for record in records if record.text.strip())


def _index_entities(record: EntityRecord) -> dict[Span, Span]:
    """Key the entities by offsets that skip whitespace, since columns of words have none."""
    offsets = list(accumulate((not character.isspace() for character in record.text), initial=0))
    return {(offsets[span[0]], offsets[span[1]], span[2]): span for span in record.entities}


def _compute_scores(gold_count: int, output_count: int, correct_count: int) -> Scores:
    return {
        "precision": correct_count / max(output_count, 1),
        "recall": correct_count / max(gold_count, 1),
        "f1": 2 * correct_count / max(gold_count + output_count, 1),
        "gold": gold_count,
        "output": output_count,
        "correct": correct_count,
    }


class EntityEvaluation:
    """Counts the entities of two files, by type."""

    def __init__(self) -> None:
        self._gold, self._output, self._correct = Counter[str](), Counter[str](), Counter[str]()

    def compare_files(
        self, gold: Source, output: Source
    ) -> Iterator[tuple[int, list[tuple[str, str]], list[tuple[str, str]]]]:
        """Yield the line in `gold`, the missed and the false entities of each text with errors."""
        is_empty = True
        for expected, actual in zip_longest(_read_records(gold), _read_records(output)):
            if expected is None or actual is None:
                longer, shorter = (output, gold) if expected is None else (gold, output)
                raise HmmError(
                    f"{longer.name}:{(expected or actual).line_number}: {shorter.name} has no "
                    "more texts; give both files the same texts"
                )
            if "".join(expected.text.split()) != "".join(actual.text.split()):
                raise HmmError(
                    f"{output.name}:{actual.line_number}: the text differs from that at "
                    f"{gold.name}:{expected.line_number}; give both files the same texts"
                )
            is_empty = False
            gold_spans, output_spans = _index_entities(expected), _index_entities(actual)
            self._gold.update(span[2] for span in gold_spans)
            self._output.update(span[2] for span in output_spans)
            self._correct.update(span[2] for span in gold_spans if span in output_spans)
            if gold_spans.keys() != output_spans.keys():
                missed = [span for key, span in gold_spans.items() if key not in output_spans]
                false = [span for key, span in output_spans.items() if key not in gold_spans]
                yield (
                    expected.line_number,
                    [(expected.text[start:end], name) for start, end, name in missed],
                    [(actual.text[start:end], name) for start, end, name in false],
                )
        if is_empty:
            raise HmmError(f"{gold.name}: there is no text to score")

    def compute_total_scores(self) -> Scores:
        """Return the micro-average over all types."""
        return _compute_scores(self._gold.total(), self._output.total(), self._correct.total())

    def compute_scores_by_type(self) -> dict[str, Scores]:
        return {
            name: _compute_scores(self._gold[name], self._output[name], self._correct[name])
            for name in sorted(self._gold | self._output)
        }
