from hmmtools.cli import options, process
from hmmtools.native.memory import MIB, parse_size
from hmmtools.ner import training

app = process.create_app()


@app.command()
def hmm_fit_ner(
    files: options.Files = None,
    output: options.Output = None,
    encoding: options.Encoding = "utf-8",
    memory: options.Memory = f"{training.DEFAULT_MEMORY // MIB}M",
    temporary_directory: options.TemporaryDirectory = None,
    version: options.Version = False,
) -> None:
    """Train a model of entities on labelled text: BIO columns, or JSON Lines with spans."""
    with process.wrap_usage_errors():
        show_progress = process.progress_bar.show
        settings = training.TrainingSettings(parse_size(memory), temporary_directory, show_progress)
        settings.validate()
    process.check_model_output(output, files or ["-"])
    options.check_temporary_directory(temporary_directory)
    process.progress_bar.enable()
    corpora = map(training.read_corpus, process.open_sources(files, encoding))
    process.write_model(output, training.fit_entity_model(corpora, settings))


def main() -> None:
    process.run_command(app, "hmm-fit-ner")
