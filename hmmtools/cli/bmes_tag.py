from typing import Annotated

from typer import Option

from hmmtools.cli import options, process
from hmmtools.formats import corpus
from hmmtools.formats._bmes_text import BmesWriter

app = process.create_app()


@app.command()
def bmes_tag(
    files: options.Files = None,
    corpus_format: Annotated[
        corpus.Format | None,
        Option("--format", help="The corpus's format; by default, spaced words."),
    ] = None,
    delimiter: Annotated[
        str | None,
        Option(
            "-d",
            "--delimiter",
            parser=options.decode_argument,
            metavar="TEXT",
            help="The separator between words, besides whitespace.",
        ),
    ] = None,
    pos: Annotated[
        bool, Option("--pos", help="Keep the parts of speech, to train a tagger too.")
    ] = False,
    encoding: options.Encoding = "utf-8",
    version: options.Version = False,
) -> None:
    """Tag each character of segmented text B, M, E or S."""
    with process.wrap_usage_errors():
        if delimiter is not None:
            corpus.check_delimiter(corpus_format, delimiter)
        corpus.check_format_has_pos(corpus_format, pos)
    sources = process.open_sources(files, encoding)
    separator = (delimiter or " ").encode()
    process.write_records(
        chunk
        for source in sources
        for chunk in corpus.convert_corpus(source, BmesWriter(), corpus_format, separator, pos)
    )


def main() -> None:
    process.run_command(app, "bmes-tag", training_stage=True)
