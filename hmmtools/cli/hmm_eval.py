import json
from collections.abc import Mapping
from typing import Annotated

from typer import Argument, Option

from hmmtools.cli import options, process
from hmmtools.evaluation.metrics import Evaluation
from hmmtools.io.text_reader import Source, make_chunk_source, read_blocks
from hmmtools.segmentation._trie import Lexicon
lazy from hmmtools.evaluation.entity_report import report_entity_scores
lazy from hmmtools.formats import wordlist
lazy from hmmtools.formats.corpus import read_tagged_words

app = process.create_app()


def _format_json(value: Mapping[str, str | float | None]) -> str:
    return json.dumps(value, ensure_ascii=False) + "\n"


def _format_score(name: str, value: float | None) -> str:
    if isinstance(value, float):
        return f"{name}\t{value:.4f}\n"
    return f"{name}\t{'-' if value is None else value}\n"


def _encode_source_tags(evaluation: Evaluation, source: Source) -> Source:
    blocks, separator = read_tagged_words(source, read_blocks(source))
    return make_chunk_source(source.name, evaluation.encode_tags(blocks, separator))


@app.command()
def hmm_eval(
    gold: Annotated[str, Argument(metavar="GOLD", help="The correct words or entities.")],
    output: Annotated[
        str, Argument(metavar="[OUTPUT]", help="The one to score; - is standard input.")
    ] = "-",
    words: Annotated[
        str | None, Option("--words", metavar="LIST", help="Known words; also score unknown ones.")
    ] = None,
    errors: Annotated[bool, Option("--errors", help="First show the lines that differ.")] = False,
    pos: Annotated[bool, Option("--pos", help="Score parts of speech too.")] = False,
    entities: Annotated[
        bool, Option("--entities", help="Score entities, by type, instead of words.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Write the scores as JSON.")] = False,
    encoding: options.Encoding = "utf-8",
    version: options.Version = False,
) -> None:
    """Score words or entities by precision, recall and F1. --encoding is that of GOLD."""
    if gold == output == "-":
        raise process.UsageError("GOLD and OUTPUT cannot both be standard input")
    if entities and (pos or words is not None):
        raise process.UsageError("--entities cannot be combined with --pos or --words")
    vocabulary = None
    if words is not None:
        vocabulary = Lexicon(list(wordlist.pack_files([words])))
    evaluation = Evaluation(vocabulary, pos)
    if not errors:
        process.progress_bar.enable()
    # Each file stays open for as long as its generator is referenced.
    gold_sources = process.open_sources([gold], encoding)
    output_sources = process.open_sources([output])
    gold_source, output_source = next(gold_sources), next(output_sources)
    if entities:
        for text in report_entity_scores(gold_source, output_source, errors, as_json):
            process.progress_bar.clear()
            process.write_output(text.encode(errors="replace"))
        return
    if pos:
        gold_source = _encode_source_tags(evaluation, gold_source)
        output_source = _encode_source_tags(evaluation, output_source)
    differences = evaluation.compare_files(gold_source, output_source, errors)
    for line, gold_words, output_words in differences:
        if as_json:
            text = _format_json({"line": line, "gold": gold_words, "output": output_words})
        else:
            text = f"{line}\tgold\t{gold_words}\n{line}\toutput\t{output_words}\n"
        process.write_output(text.encode())
    process.progress_bar.clear()
    counts = evaluation.counts
    if counts.altered_line_count:
        process.write_warning(
            f"the text differs on {counts.altered_line_count} of {counts.line_count} lines; "
            "scored as is"
        )
    scores = evaluation.compute_scores()
    text = (
        _format_json(scores)
        if as_json
        else "".join(_format_score(*item) for item in scores.items())
    )
    process.write_output(text.encode())


def main() -> None:
    process.run_command(app, "hmm-eval")
