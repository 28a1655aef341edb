"""Fits the first-order HMM: as a model of its own, or as a section of a trigram model."""

import heapq
from collections.abc import Iterable

from hmmtools.errors import COUNT_OVERFLOW, LineError, format_parameter
from hmmtools.formats._count_records import (
    EXPECTED_COUNT_SUFFIX,
    MAX_COUNT,
    partition_records,
)
from hmmtools.hmm._forward_backward import UNITS_PER_OCCURRENCE
from hmmtools.hmm.estimation import EventCounts
from hmmtools.hmm.model import MAX_EMISSIONS, MAX_STATES, Hmm
from hmmtools.io.external_sort import Sorter
from hmmtools.model.character_tables import Folding
from hmmtools.model.container import ChunkList
from hmmtools.model.model_file import TrainingSize, encode_model, pack_hmm
from hmmtools.training._trigram_records import (
    FOLDED_CODE_POINT_COUNT,
    RESERVED_CODE_POINT,
    CorpusStatistics,
)
from hmmtools.training.adaptation import interpolate_hmms
from hmmtools.training.counting import Batch, unpack_records
from hmmtools.training.pos_counts import PosCounts
from hmmtools.training.settings import Settings

FIRST_START_INDEX = 16  # in `get_transition_counts`, where the counts of sentence starts begin


def fit_first_order_model(
    batches: Iterable[Batch], sorter: Sorter, settings: Settings
) -> ChunkList:
    """Fit BMES counts, counts of arbitrary states, or expected counts together with either."""
    statistics = CorpusStatistics(Folding(RESERVED_CODE_POINT, FOLDED_CODE_POINT_COUNT))
    pos_counts = PosCounts(sorter)
    observed, expected = EventCounts(), EventCounts()
    budget = settings.create_memory_budget()
    for block, records in pos_counts.extract_word_counts(batches):
        trigrams, _, events = partition_records(records)
        with block.add_error_location():
            statistics.make_records(trigrams)
        for (record_type, *names), count in unpack_records(events):
            event_type = record_type.removesuffix(EXPECTED_COUNT_SUFFIX)
            (observed if event_type == record_type else expected).add_event(
                event_type, names, count
            )
        if len({*observed.get_states(), *expected.get_states()}) > MAX_STATES:
            raise LineError(None, f"over {MAX_STATES} states; are the two columns swapped?")
        budget.check_events(observed.count_cells() + expected.count_cells())

    if pos_counts and (expected.count_cells() or observed.count_cells()):
        raise LineError(
            None,
            f"counts of {format_parameter('pos')} among those of "
            f"{format_parameter('any_states')} or {format_parameter('expect')}; fit them apart",
        )
    if expected.count_cells():
        expected.add_counts(observed, UNITS_PER_OCCURRENCE)
        if statistics.character_count:
            expected.add_counts(_make_event_counts(statistics, settings), UNITS_PER_OCCURRENCE)
        return _encode_generic_model(expected.estimate_unsmoothed(), expected, UNITS_PER_OCCURRENCE)
    if not observed.count_cells():
        packed_hmm, training_size = estimate_bmes_hmm(statistics, settings)
        tagger = pos_counts.fit_tagger(budget, settings.get_size_limit() - len(packed_hmm))
        return encode_model(packed_hmm, training_size, None, tagger)
    if statistics.character_count:
        raise LineError(
            None,
            f"BMES counts among counts made with {format_parameter('any_states')}; fit them apart",
        )
    return _encode_generic_model(observed.estimate_smoothed(is_bmes=False), observed, 1)


def estimate_bmes_hmm(
    statistics: CorpusStatistics, settings: Settings
) -> tuple[bytes, TrainingSize]:
    """Return the packed HMM and the size of its corpus, including that of any base model.

    The HMM is returned packed so that its many small objects are freed.
    """
    if not statistics.character_count:
        raise LineError(None, "no counts of characters; give the whole output of hmm-count")
    sentence_count = sum(statistics.get_transition_counts()[FIRST_START_INDEX:])
    training_size = TrainingSize(statistics.character_count, sentence_count)
    if base := settings.base:
        sums = map(sum, zip(training_size, base.training, strict=True))
        training_size = TrainingSize(*(min(total, MAX_COUNT) for total in sums))
        if not settings.new_standard:
            return base.get_packed_hmm(), training_size
    hmm = _make_event_counts(statistics, settings).estimate_smoothed(is_bmes=True)
    return pack_hmm(interpolate_hmms(hmm, base.read_hmm()) if base else hmm), training_size


def find_frequent_characters(
    statistics: CorpusStatistics, settings: Settings
) -> list[tuple[int, list[int]]]:
    """Return the code points that fit in the alphabet, each with its count under each label.

    Do not cache the result: its small objects would pin memory that the budget treats as free.
    """
    return heapq.nlargest(
        settings.get_max_alphabet_size(),
        statistics.get_character_counts(),
        key=lambda item: sum(item[1]),
    )


def _make_event_counts(statistics: CorpusStatistics, settings: Settings) -> EventCounts:
    characters = find_frequent_characters(statistics, settings)
    return EventCounts.from_bmes_counts(statistics.get_transition_counts(), characters)


def _encode_generic_model(hmm: Hmm, events: EventCounts, unit: int) -> ChunkList:
    """Encode an HMM with arbitrary states. One occurrence counts as `unit` in `events`."""
    totals = sum(row.total() for row in events.emission.values()), events.start.total()
    training_size = TrainingSize(*((total + unit // 2) // unit for total in totals))
    if max(training_size) > MAX_COUNT:
        raise LineError(None, COUNT_OVERFLOW)
    emission_count = len(hmm.states) * len(hmm.get_symbols())
    if not 0 < emission_count <= MAX_EMISSIONS:
        raise LineError(
            None, f"states times symbols must be from 1 to {MAX_EMISSIONS}, got {emission_count}"
        )
    return encode_model(pack_hmm(hmm), training_size)
