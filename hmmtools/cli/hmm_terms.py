from typing import Annotated

from typer import Option

from hmmtools.cli import options, process
from hmmtools.formats.fields import parse_fields, select_fields
from hmmtools.native.memory import MIB
from hmmtools.segmentation.model import load_model
from hmmtools.segmentation.options import SegmenterOptions
from hmmtools.segmentation.state import SegmenterState
from hmmtools.terms import two_pass
from hmmtools.terms.extractor import (
    DEFAULT_KEYWORD_COUNT,
    DEFAULT_TERM_COUNT,
    TermExtractor,
    validate_term_options,
)

app = process.create_app()


@app.command()
def hmm_terms(
    files: options.Files = None,
    max_count: Annotated[
        int | None,
        Option(
            "-n",
            metavar="N",
            help=f"Number of terms: {DEFAULT_TERM_COUNT}, or {DEFAULT_KEYWORD_COUNT} per line.",
        ),
    ] = None,
    new: Annotated[bool, Option("--new", help="Only words that general text lacks.")] = False,
    each_line: Annotated[bool, Option("--each-line", help="Give each line's keywords.")] = False,
    only: options.Only = None,
    fields: options.Fields = None,
    model_path: options.ModelPath = None,
    user_dicts: options.UserDicts = None,
    stopwords: options.StopWords = None,
    encoding: options.Encoding = "utf-8",
    memory: options.Memory = f"{two_pass.DEFAULT_MEMORY // MIB}M",
    jobs: options.Jobs = None,
    version: options.Version = False,
) -> None:
    """List the terms that set a text apart from general Chinese, the best first."""
    if max_count is None:
        max_count = DEFAULT_KEYWORD_COUNT if each_line else DEFAULT_TERM_COUNT
    with process.wrap_usage_errors():
        validate_term_options(max_count, new, only)
        selected_fields = parse_fields(options.parse_fields(fields))
    if new and each_line:
        raise process.UsageError("new words are found in a whole text; drop --each-line")
    if (budget := options.parse_memory_budget(memory)) < two_pass.MIN_MEMORY:
        raise process.UsageError(f"-S must be at least {two_pass.MIN_MEMORY // MIB}M, got {memory}")
    model = load_model(model_path)
    segmenter_options = SegmenterOptions.from_files(user_dicts or (), (), stopwords or ())
    state = SegmenterState(model, segmenter_options)
    with process.wrap_usage_errors():
        extractor = TermExtractor(state, only, new=new)
    sources = (
        select_fields(source, selected_fields) if selected_fields else source
        for source in process.open_sources(files, encoding)
    )
    if each_line:
        extractor.write_keywords(sources, max_count, process.write_output, jobs)
    else:
        process.progress_bar.enable()
        with two_pass.spool_text(sources, budget, jobs) as text:
            extract = extractor.extract_new_words if new else extractor.extract_terms
            terms = extract(text, max_count)
        process.progress_bar.clear()
        process.write_output("".join(f"{term}\t{count}\n" for term, count in terms).encode())


def main() -> None:
    process.run_command(app, "hmm-terms")
