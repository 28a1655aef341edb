from typing import Annotated

from typer import Argument, Option

from hmmtools.cli import options, process
from hmmtools.errors import HmmError
from hmmtools.hmm import graphviz, sampling, text_formats
from hmmtools.model.model_file import Model, TrainingSize, encode_model, pack_hmm

app = process.create_app("Inspect a model, draw it, sample it, and convert it to and from text.")

ModelFile = Annotated[
    str, Argument(metavar="[MODEL]", help="A model, 'builtin', or - for standard input.")
]


def _load_model(path: str) -> Model:
    return Model(process.open_binary_stdin(), process.STDIN) if path == "-" else Model.load(path)


@app.callback()
def hmm_model(version: options.Version = False) -> None:
    pass


@app.command("info")
def show_info(path: ModelFile = "-") -> None:
    """Show the format version, order, states, tags and sizes."""
    model = _load_model(path)
    hmm, entity_model = model.read_hmm(), model.read_entity_model()
    properties = {
        "version": model.version,
        "order": model.order,
        "states": " ".join(hmm.states),
        "symbols": len(hmm.get_symbols()),
        "emissions": sum(map(len, hmm.emission.values())),
        **(model.tables.count_entries() if model.tables else {}),
        **({"tags": " ".join(tagger.tags)} if (tagger := model.read_tagger()) else {}),
        **({"entity_types": ",".join(entity_model.crf.types)} if entity_model else {}),
        "training_symbols": model.training.symbols,
        "training_sentences": model.training.sentences,
        "bytes": model.size,
    }
    lines = (f"{name}\t{value}\n" for name, value in properties.items())
    process.write_output("".join(lines).encode())


@app.command("dump")
def dump_model(path: ModelFile = "-") -> None:
    """Write the first-order model as JSON."""
    process.write_output(text_formats.format_json(_load_model(path).read_hmm()).encode())


@app.command("import")
def import_model(
    path: Annotated[str, Argument(metavar="[FILE]", help="The text; - is standard input.")] = "-",
    output: options.Output = None,
) -> None:
    """Build a model from JSON, or from cppjieba's hmm_model.utf8."""
    process.check_model_output(output, [path])
    for source in process.open_sources([path]):
        packed_hmm = pack_hmm(text_formats.read_model(source))
        process.write_model(output, encode_model(packed_hmm, TrainingSize(0, 0)))


@app.command("export")
def export_model(path: ModelFile = "-") -> None:
    """Write the first-order model in cppjieba's format."""
    model = _load_model(path)
    hmm = model.read_hmm()
    if not hmm.is_bmes_model():
        raise HmmError(f"{model.name}: cppjieba takes only characters tagged B, M, E, S; use dump")
    process.write_output(text_formats.format_cppjieba(hmm).encode())


@app.command("sample")
def sample_model(
    path: ModelFile = "-",
    count: Annotated[int, Option("-n", min=0, metavar="N", help="Number of sequences.")] = 1,
    length: Annotated[
        int, Option("--length", min=1, metavar="N", help="Symbols per sequence.")
    ] = 20,
    seed: Annotated[int, Option("--seed", metavar="N", help="The random seed.")] = 0,
) -> None:
    """Write random sequences of the first-order model, as pairs."""
    hmm = _load_model(path).read_hmm()
    process.write_records(sampling.sample_sequences(hmm, count, length, seed))


@app.command("draw")
def draw_model(path: ModelFile = "-") -> None:
    """Write the first-order model's states and transitions for Graphviz."""
    model = _load_model(path)
    hmm = model.read_hmm()
    if len(hmm.states) > graphviz.MAX_DRAWN_STATES:
        raise HmmError(f"{model.name}: over {graphviz.MAX_DRAWN_STATES} states to draw; use dump")
    process.write_output("".join(graphviz.draw_model(hmm)).encode())


def main() -> None:
    process.run_command(app, "hmm-model")
