"""Runs the stages that adapt a base model: lexicon extraction, CRF training and verification."""

import io
from collections.abc import Iterable

from hmmtools.errors import HmmError, format_parameter
from hmmtools.io.external_sort import Run, Sorter
from hmmtools.model.container import ChunkList
from hmmtools.model.model_file import AdaptationLexicon, Model
from hmmtools.native.memory import MIB
from hmmtools.training.adaptation import Adapter, check_diversity
from hmmtools.training.adaptation_lexicon import LexiconExtractor
from hmmtools.training.counting import Batch
from hmmtools.training.model_builder import ModelBuilder
from hmmtools.training.settings import Settings
from hmmtools.training.verification import Verifier

MIN_BASE_TABLE_SIZE = 3 * MIB  # bytes of n-grams; a base that is pruned further is too inaccurate


def fit_adapted_model(batches: Iterable[Batch], sorter: Sorter, settings: Settings) -> ChunkList:
    """Return the chunks of the model file of `settings.base`, adapted to `batches`."""
    base = settings.base
    assert base and base.tables
    is_local = not settings.new_standard
    extractor = LexiconExtractor(sorter)
    if is_local:
        batches = extractor.spool_batches(batches)
    builder = ModelBuilder(batches, sorter, settings)
    if not is_local:
        check_diversity(builder.trigrams, builder.alphabet)

    # In local adaptation, the tags of the corpus override an existing tagger word by word.
    base_tagger = base.get_tagger_or_built_in() if is_local and builder.pos_counts else None
    if builder.pos_counts and not base_tagger:
        builder.add_tagger()
        tags = {}
    else:
        builder.tagger, tags = base.read_tagger(), base.lexicon.tags

    adapter = Adapter(
        base, builder.trigrams, builder.alphabet, builder.budget, extractor if is_local else None
    )
    if is_local:
        words = adapter.select_lexicon_words(extractor, builder.statistics.character_count)
        pattern_symbol_count = base.tables.pattern_symbol_count
        if base_tagger:
            tags = extractor.extract_tags(base.lexicon, base_tagger.tags)
    else:
        words = base.lexicon.words
        pattern_symbol_count = len(builder.alphabet.character_types)
    builder.lexicon = AdaptationLexicon(
        words, tags, pattern_symbol_count, base.lexicon.training_symbol_count, base.lexicon.splits
    )
    verifier = Verifier(extractor.sentences, base.lexicon.splits) if is_local else None
    del extractor, base_tagger

    _check_free_size(builder, settings)
    if settings.max_size is not None:
        adapter.crf.protect_from_pruning()
    adapter.train_crf(builder.statistics, settings.report_progress)
    records = builder.sort_ngrams(adapter.make_records(), adapter.sort_memory)
    dense_tables = adapter.build_dense_tables()
    del adapter  # the tables need its memory
    if not verifier:
        return builder.encode_model(builder.build_tables(records, *dense_tables))
    chunks = _encode_verified_model(builder, records, dense_tables, verifier, settings)
    for message in verifier.describe_mismatches():
        settings.report_warning(message)
    return chunks


def _check_free_size(builder: ModelBuilder, settings: Settings) -> None:
    """Reject a `max_size` that would prune too many of the base's n-grams."""
    assert settings.base and settings.base.tables
    base_table_size = len(settings.base.tables.bigrams) + len(settings.base.tables.trigrams)
    shortfall = min(base_table_size, MIN_BASE_TABLE_SIZE) - builder.get_free_size()
    if shortfall > 0:
        required_kib = (settings.get_size_limit() + shortfall) // 1024 + 1
        raise HmmError(
            f"the model needs {required_kib}K, or too little is left of the base; "
            f"raise {format_parameter('max_size')}"
        )


def _load_chunks(chunks: ChunkList, settings: Settings) -> Model:
    """Load a model through a temporary file, since joining `chunks` would copy it once more."""
    with Sorter(settings.temporary_directory) as sorter:
        file = sorter.spill_to_disk(chunks).file
        assert isinstance(file, io.RawIOBase)
        file.seek(0)
        with io.BufferedReader(file) as reader:
            return Model(reader, "new model")


def _encode_verified_model(
    builder: ModelBuilder,
    records: Run,
    dense_tables: tuple[bytes, bytes],
    verifier: Verifier,
    settings: Settings,
) -> ChunkList:
    """Return the model with the verifier's splits, pruning `records` again if those do not fit."""
    assert builder.lexicon
    while True:
        tables = builder.build_tables(records, *dense_tables)
        old_free_size = builder.get_free_size()
        chunks = builder.encode_model(tables)
        verifier.repair_model(_load_chunks(chunks, settings))
        if (splits := verifier.get_splits()) != list(builder.lexicon.splits):
            builder.lexicon = builder.lexicon._replace(splits=splits)
            chunks = builder.encode_model(tables)
        fits = sum(map(len, chunks)) <= settings.get_size_limit()
        if fits or builder.get_free_size() >= old_free_size:
            return chunks
        _check_free_size(builder, settings)
        del tables, chunks
