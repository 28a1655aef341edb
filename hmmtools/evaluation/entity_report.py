"""Writes the scores of entities as hmm-eval does: as a table, or as JSON."""

import json
from collections.abc import Iterator

from hmmtools.evaluation.entity_metrics import EntityEvaluation, Scores
from hmmtools.io.text_reader import Source

TOTAL_ROW = "(all)"


def _format_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) + "\n"


def _format_row(name: str, scores: Scores) -> str:
    cells = (f"{value:.4f}" if type(value) is float else str(value) for value in scores.values())
    return "\t".join([name, *cells]) + "\n"


def report_entity_scores(
    gold: Source, output: Source, show_errors: bool, as_json: bool
) -> Iterator[str]:
    """Yield the lines of the report. With `show_errors`, the wrong entities come first."""
    evaluation = EntityEvaluation()
    for line_number, missed, false in evaluation.compare_files(gold, output):
        if show_errors and as_json:
            yield _format_json({"line": line_number, "gold": missed, "output": false})
        elif show_errors:
            for side, entities in ("gold", missed), ("output", false):
                for text, name in entities:
                    yield f"{line_number}\t{side}\t{' '.join(text.split())}\t{name}\n"
    total, by_type = evaluation.compute_total_scores(), evaluation.compute_scores_by_type()
    if as_json:
        yield _format_json({**total, "types": by_type})
        return
    yield "\t".join(["type", *total]) + "\n"
    yield from (_format_row(name, scores) for name, scores in by_type.items())
    yield _format_row(TOTAL_ROW, total)
