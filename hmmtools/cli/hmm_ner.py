from typing import Annotated

from typer import Option

from hmmtools.cli import options, process
from hmmtools.formats.fields import parse_fields
from hmmtools.ner import file_tagger
from hmmtools.ner.entity_types import select_types
from hmmtools.segmentation.model import load_model
lazy from hmmtools.ner.file_masker import mask_files

app = process.create_app()


@app.command()
def hmm_ner(
    files: options.Files = None,
    model_path: options.ModelPath = None,
    output_format: Annotated[
        file_tagger.Format,
        Option("--format", help="JSON Lines, a character on each line, or the masked text."),
    ] = "json",
    types: Annotated[
        str | None,
        Option(
            "--types",
            parser=options.decode_argument,
            metavar="TYPES",
            help="Only these entity types, as in nr,phone; or all.",
        ),
    ] = None,
    confidence: Annotated[
        bool, Option("--confidence", help="Give each entity its probability.")
    ] = False,
    fields: options.Fields = None,
    encoding: options.Encoding = "utf-8",
    jobs: options.Jobs = None,
    version: options.Version = False,
) -> None:
    """Find or mask the names, dates, amounts and contact details of each line."""
    model = load_model(model_path)
    with process.wrap_usage_errors():
        output_options = file_tagger.EntityOutputOptions(
            output_format,
            parse_fields(options.parse_fields(fields)),
            select_types(model, types),
            confidence,
        )
        output_options.validate()
    sources = process.open_sources(files, encoding)
    if output_format == "mask":
        selected_types, selected_fields = output_options.types, output_options.fields
        mask_files(model, sources, process.write_output, selected_types, selected_fields, jobs)
    else:
        file_tagger.tag_files(model, sources, process.write_output, output_options, jobs)


def main() -> None:
    process.run_command(app, "hmm-ner")
