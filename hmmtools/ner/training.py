"""Trains an entity model: corpus → spooled sequences → CRF → model file."""

import math
import os
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple, cast

from hmmtools.errors import HmmError, format_parameter
from hmmtools.formats.entity_corpus import read_entity_corpus, read_entity_objects
from hmmtools.formats.entity_record import EntityRecord
from hmmtools.io import files
from hmmtools.io.text_reader import Source, check_encoding
from hmmtools.model.character_tables import get_tagger_folds
from hmmtools.model.crf_tables import (
    MAX_TABLE_SIZE,
    MIN_TABLE_SIZE,
    CrfTables,
    pack_entity_sections,
)
from hmmtools.native.memory import MIB, get_physical_memory
from hmmtools.ner.augmentation import replace_mentions
from hmmtools.ner.sequences import MAX_SEQUENCE_LENGTH, Annotate, SequenceEncoder
from hmmtools.ner.spool import SequenceSpool
from hmmtools.ner.writer_factory import create_plain_state, create_writer
from hmmtools.segmentation.model import load_built_in_model
from hmmtools.tagging._crf import Trainer
from hmmtools.tagging._crf_features import FEATURES_PER_CHARACTER, SequenceFeaturizer
from hmmtools.tagging._entity_passes import SequenceRecorder

DEFAULT_MEMORY, MIN_MEMORY = 512 * MIB, 128 * MIB
FIXED_MEMORY = 104 * MIB  # the interpreter, the base models, the largest record and the lattice
BYTES_PER_WEIGHT = 6  # a float, its share of AdaGrad's sums, and the quantized byte
WEIGHTS_PER_CHARACTER = 12
MAX_LINE_SIZE = MIB
MIN_EPOCHS, MAX_EPOCHS = 16, 60

Corpus = tuple[str, Iterator[EntityRecord]]  # with the name of its file


class TrainingSettings(NamedTuple):
    memory: int = DEFAULT_MEMORY
    temporary_directory: str | None = None
    show_progress: Callable[[int, int], None] = lambda done, total: None

    def validate(self) -> None:
        if self.memory < MIN_MEMORY:
            limit, size = MIN_MEMORY // MIB, self.memory // MIB
            raise ValueError(f"{format_parameter('memory')} must be at least {limit}M, got {size}M")


def read_corpus(source: Source) -> Corpus:
    return source.name, read_entity_corpus(source, MAX_LINE_SIZE)


def choose_table_size(character_count: int, memory: int) -> int:
    affordable_size = (min(memory, get_physical_memory()) - FIXED_MEMORY) // BYTES_PER_WEIGHT
    size = min(WEIGHTS_PER_CHARACTER * character_count, affordable_size, MAX_TABLE_SIZE)
    return max(size - size % 64, MIN_TABLE_SIZE)


def choose_epoch_count(character_count: int) -> int:
    """Under dropout a small corpus gains from more epochs, and they cost little."""
    return min(max(round(5000 / math.sqrt(character_count)), MIN_EPOCHS), MAX_EPOCHS)


def _create_annotator() -> Annotate:
    """Return a function that runs the built-in models over a text, and returns what they found."""
    recorder = SequenceRecorder(get_tagger_folds(), MAX_SEQUENCE_LENGTH)
    state = create_plain_state(load_built_in_model())
    writer = create_writer(state, "array", types=[], recorder=recorder)

    def annotate_text(text: str) -> tuple[bytes, memoryview]:
        writer.process_text(text.encode(errors="replace") + b"\n", lambda output: None)
        return recorder.get_sequence()

    return annotate_text


def _fit_crf(
    spool: SequenceSpool, types: list[str], character_count: int, settings: TrainingSettings
) -> CrfTables:
    table_size = choose_table_size(character_count, settings.memory)
    featurizer = SequenceFeaturizer(len(types), table_size, MAX_SEQUENCE_LENGTH)
    trainer = Trainer(len(types), FEATURES_PER_CHARACTER, table_size, MAX_SEQUENCE_LENGTH)
    epoch_count, rng = choose_epoch_count(character_count), random.Random(1)
    update_count = epoch_count * spool.sequence_count
    sequences = (x for _ in range(epoch_count) for x in spool.read_shuffled(rng))
    for step, (characters, labels) in enumerate(replace_mentions(sequences, rng)):
        trainer.train_sequence(featurizer.extract_offsets(characters), labels, step / update_count)
        settings.show_progress(step, update_count)
    return CrfTables(types, *trainer.quantize_weights())


def fit_entity_model(corpora: Iterable[Corpus], settings: TrainingSettings) -> files.Chunks:
    """Return the model file."""
    directory = settings.temporary_directory or tempfile.gettempdir()
    encoder = SequenceEncoder(_create_annotator())
    character_count, file_name = 0, "source"
    with (
        files.add_error_filename(directory, unless_named=True),
        tempfile.TemporaryFile(dir=directory) as data_file,
        tempfile.TemporaryFile(dir=directory) as index_file,
    ):
        spool = SequenceSpool(data_file, index_file)
        for file_name, records in corpora:
            for record in records:
                for characters, labels in encoder.encode_record(file_name, record):
                    spool.append_sequence(characters, labels)
                    character_count += len(labels) // 2
        if not (encoder.type_ids and character_count):
            raise HmmError(
                f"{file_name}: the corpus has no entity; label some, as hmm-entities(5) says"
            )
        tables = _fit_crf(spool, list(encoder.type_ids), character_count, settings)
    return load_built_in_model().file.encode_with_sections(pack_entity_sections(tables))


def train_ner(
    source: files.Path | Iterable[files.Path | Mapping[str, object]],
    model: files.Path,
    *,
    encoding: str = "utf-8",
) -> None:
    """Write to the path `model` the entity model that hmm-fit-ner trains on `source`.

    `source` is a path, or an iterable of paths and of records like those of JSON Lines.
    """
    check_encoding(encoding)
    items = [source] if isinstance(source, str | os.PathLike | Mapping) else source

    def read_corpora() -> Iterator[Corpus]:
        for are_paths, group in groupby(items, lambda item: isinstance(item, str | os.PathLike)):
            if are_paths:
                paths = cast(list[files.Path], list(group))
                files.check_output_is_not_input(model, paths)
                yield from map(read_corpus, files.open_sources(paths, encoding))
            else:
                yield "source", read_entity_objects("source", group)

    files.write_atomically(model, fit_entity_model(read_corpora(), TrainingSettings()))
