from functools import partial
from typing import Annotated

from typer import Option

from hmmtools.cli import options, process
from hmmtools.hmm.inference import Decoder, Query
from hmmtools.model.model_file import Model

app = process.create_app()


@app.command()
def hmm_decode(
    files: options.Files = None,
    model_path: options.ModelPath = None,
    chars: options.Characters = False,
    forward: Annotated[
        bool, Option("--forward", help="Give the sequence's log-probability over all paths.")
    ] = False,
    path: Annotated[
        str | None,
        Option(
            "--path",
            parser=options.decode_argument,
            metavar="STATES",
            help="Give its log-probability with this path.",
        ),
    ] = None,
    posterior: Annotated[
        bool, Option("--posterior", help="Give each state's probability at each position.")
    ] = False,
    best: Annotated[
        int | None, Option("--best", min=1, max=10**6, metavar="N", help="Give the N best paths.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Show the Viterbi, forward and backward tables.")
    ] = False,
    draw: Annotated[bool, Option("--draw", help="Write the trellis for Graphviz.")] = False,
    encoding: options.Encoding = "utf-8",
    version: options.Version = False,
) -> None:
    """Give the best state path of each line of symbols, and its log-probability."""
    if forward + posterior + explain + draw + (path is not None) + (best is not None) > 1:
        raise process.UsageError(
            "give only one of --forward, --path, --posterior, --best, --explain and --draw"
        )
    decoder = Decoder(Model.load(model_path).read_hmm(), chars, process.write_warning)
    query: Query = decoder.format_best_path
    if path is not None:
        with process.wrap_usage_errors():
            query = decoder.make_path_query(path)
    elif best:
        query = partial(decoder.format_best_paths, best)
    elif forward or posterior:
        query = decoder.format_likelihood if forward else decoder.format_marginals
    elif explain or draw:
        query = decoder.format_tables if explain else decoder.draw_trellis
    for source in process.open_sources(files, encoding):
        process.write_chunks(decoder.run_query(source, query))


def main() -> None:
    process.run_command(app, "hmm-decode")
