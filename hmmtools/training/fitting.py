"""Fits a model to counts, within a memory budget and a size limit."""

from collections.abc import Iterable, Iterator
from itertools import chain

from hmmtools.errors import HmmError, LineError, format_parameter
from hmmtools.formats._count_records import separate_sentences
from hmmtools.io.external_sort import Sorter
from hmmtools.io.text_reader import Source
from hmmtools.model.container import ChunkList
from hmmtools.training.counting import Batch, read_counts
from hmmtools.training.first_order import fit_first_order_model
from hmmtools.training.settings import DEFAULT_MEMORY, Settings
from hmmtools.training.trigram_estimator import TrigramEstimator
lazy from hmmtools.training.adapted_model import fit_adapted_model
lazy from hmmtools.training.model_builder import ModelBuilder

__all__ = ["DEFAULT_MEMORY", "Settings", "fit_batches", "fit_model"]


def fit_model(sources: Iterable[Source], settings: Settings) -> ChunkList:
    """Return the chunks of the model file for `sources` in the format of hmm-counts(5)."""
    inputs = ((source.name, read_counts(source)) for source in sources)
    return fit_batches(inputs, settings, "standard input")


def fit_batches(
    inputs: Iterable[tuple[str, Iterable[Batch]]], settings: Settings, default_name: str
) -> ChunkList:
    """Return the chunks of the model file for `inputs`, each a name and its count records.

    An error message names the last input that was read, or `default_name` if there is none.
    """
    input_name = default_name

    def read_batches() -> Iterator[Batch]:
        nonlocal input_name
        for name, input_batches in inputs:
            input_name = name
            yield from ((block, records) for block, records in input_batches if records)

    batches = read_batches()
    if not settings.base or settings.new_standard:  # only local adaptation uses the sentences
        batches = ((block, separate_sentences(records)[1]) for block, records in batches)
    first_batch = next(batches, None)
    if first_batch is None:
        raise HmmError(f"{input_name}: no counts; check that the corpus is not empty")

    if settings.base:
        fit = fit_adapted_model
    else:
        fit = _fit_trigram_model if settings.order == 2 else fit_first_order_model
    try:
        with Sorter(settings.temporary_directory) as sorter:
            chunks = fit(chain([first_batch], batches), sorter, settings)
    except LineError as error:
        raise HmmError(f"{input_name}: {error}") from None
    if (size := sum(map(len, chunks))) > settings.get_size_limit():
        raise HmmError(f"the model needs {size // 1024 + 1}K; raise {format_parameter('max_size')}")
    return chunks


def _fit_trigram_model(batches: Iterable[Batch], sorter: Sorter, settings: Settings) -> ChunkList:
    builder = ModelBuilder(batches, sorter, settings)
    builder.add_tagger()
    sort_memory = builder.budget.reserve_for_estimation(len(builder.alphabet.character_types))
    estimator = TrigramEstimator(builder.trigrams, builder.alphabet, settings.refine)
    estimator.estimate_characters(settings.report_progress)
    records = builder.sort_ngrams(estimator.make_records(settings.report_progress), sort_memory)
    dense_tables = estimator.build_dense_tables()
    del estimator  # the tables need its memory
    return builder.encode_model(builder.build_tables(records, *dense_tables))
