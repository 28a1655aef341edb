from typing import Annotated

from typer import Option

from hmmtools.cli import options, process
from hmmtools.native.memory import MIB, parse_size
from hmmtools.training import adaptation, fitting

app = process.create_app()


def _report_warning(message: str) -> None:
    process.progress_bar.clear()
    process.write_warning(message)


@app.command()
def hmm_fit(
    files: options.Files = None,
    output: options.Output = None,
    order: Annotated[
        int, Option("--order", metavar="1|2", help="1: a first-order HMM. 2: a trigram model.")
    ] = 2,
    plain: Annotated[bool, Option("--plain", help="Omit the discriminative scores.")] = False,
    base: Annotated[
        str | None, Option("--base", metavar="MODEL", help="Adapt this model, or 'builtin'.")
    ] = None,
    new_standard: Annotated[
        bool, Option("--new-standard", help="With --base: segment all text like the corpus.")
    ] = False,
    max_size: Annotated[
        str | None,
        Option(
            "--max-size",
            metavar="SIZE",
            help="Prune the model to this size; by default 32M plus any base.",
        ),
    ] = None,
    memory: options.Memory = f"{fitting.DEFAULT_MEMORY // MIB}M",
    temporary_directory: options.TemporaryDirectory = None,
    version: options.Version = False,
) -> None:
    """Fit a model to the counts that hmm-count writes."""
    with process.wrap_usage_errors():
        settings = fitting.Settings(
            order,
            not plain,
            adaptation.load_base(base),
            new_standard,
            None if max_size is None else parse_size(max_size),
            options.parse_memory_budget(memory),
            temporary_directory,
            process.progress_bar.show,
            _report_warning,
        )
        settings.validate()
    process.check_model_output(output, files or ["-"])
    options.check_temporary_directory(temporary_directory)
    process.progress_bar.enable()
    process.write_model(output, fitting.fit_model(process.open_sources(files), settings))


def main() -> None:
    process.run_command(app, "hmm-fit")
