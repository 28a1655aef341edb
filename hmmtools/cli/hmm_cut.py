import re
from typing import Annotated

from typer import Option

from hmmtools.cli import options, process
from hmmtools.segmentation import file_segmenter
from hmmtools.segmentation.model import load_model
from hmmtools.segmentation.options import SegmenterOptions
from hmmtools.segmentation.state import SegmenterState

app = process.create_app()


def _compile_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(options.decode_argument(text))
    except (re.error, OverflowError, RecursionError) as error:
        raise process.UsageError(f"--keep {text!r} is not a regular expression: {error}") from None


@app.command()
def hmm_cut(
    files: options.Files = None,
    model_path: options.ModelPath = None,
    delimiter: Annotated[
        str,
        Option(
            "-d",
            "--delimiter",
            parser=options.decode_argument,
            metavar="TEXT",
            help="The separator between words; by default a space.",
            show_default=False,
        ),
    ] = " ",
    output_format: Annotated[
        file_segmenter.Format, Option("--format", help="How to write words.")
    ] = "words",
    fields: options.Fields = None,
    search: Annotated[
        bool, Option("--search", help="Add inner and overlapping words, for a search index.")
    ] = False,
    bm25: Annotated[
        bool, Option("--bm25", help="Write tokens for ranked retrieval, of documents or queries.")
    ] = False,
    confidence: Annotated[
        bool, Option("--confidence", help="Write the confidence of each line or JSON word.")
    ] = False,
    pos: Annotated[bool, Option("--pos", help="Write each word's part of speech.")] = False,
    names: Annotated[
        bool, Option("--names", help="Merge each named entity into one word.")
    ] = False,
    only: options.Only = None,
    user_dicts: options.UserDicts = None,
    splits: Annotated[
        list[str] | None,
        Option("--split", metavar="FILE", help="Phrases with their required segmentation."),
    ] = None,
    keep: Annotated[
        list[str] | None, Option("--keep", metavar="REGEX", help="Make one word of each match.")
    ] = None,
    stopwords: options.StopWords = None,
    no_punct: Annotated[bool, Option("--no-punct", help="Drop punctuation.")] = False,
    fold: Annotated[
        bool, Option("--fold", help="Write words simplified, half-width and in lower case.")
    ] = False,
    encoding: options.Encoding = "utf-8",
    bad_bytes: Annotated[
        file_segmenter.BadBytes,
        Option("--bad-bytes", help="Reject invalid bytes, or pass them on."),
    ] = "error",
    jobs: options.Jobs = None,
    version: options.Version = False,
) -> None:
    """Segment text into words, line by line."""
    with process.wrap_usage_errors():
        selected_fields = options.parse_fields(fields)
        style = file_segmenter.OutputStyle(
            output_format, delimiter, selected_fields, bad_bytes, search, confidence, pos, bm25
        )
        style.validate()
    patterns = [_compile_pattern(text) for text in keep or ()]
    model = load_model(model_path)
    wordlist_paths = user_dicts or (), splits or (), stopwords or ()
    segmenter_options = SegmenterOptions.from_files(
        *wordlist_paths, patterns, not no_punct, fold or bm25
    )
    state = SegmenterState(model, segmenter_options)
    config = state.get_config()
    with process.wrap_usage_errors():
        tagger_config = state.get_output_tagger_config(pos, names, only)
    sources = process.open_sources(files, encoding)
    file_segmenter.segment_files(
        config, tagger_config, segmenter_options, sources, process.write_output, style, jobs
    )


def main() -> None:
    process.run_command(app, "hmm-cut")
