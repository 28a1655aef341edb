"""Collects the candidate entities of a whole text, in the two passes of two_pass.py.

The evidence for each word comes from all its occurrences: how often it was tagged as each entity
type, and how well each type's tag fits between its neighbors.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import CONTROL, Token
from cython.cimports.hmmtools.model.pos_layout import COST_SCALE
from cython.cimports.hmmtools.native.id_table import IdTable, create_id_table, find_id
from cython.cimports.hmmtools.native.spinlock import acquire_lock, release_lock, update_earliest
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, i32s, isize, retain_buffer, u16s, u64,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import (
    KEEP_TERMS_WHOLE, LIST_CONTROLS, TAGGING, DecodeBuffer,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._pos_viterbi import compute_tag_costs_between
from cython.cimports.hmmtools.terms._candidates import configure_finder, read_next_tokens
from cython.cimports.hmmtools.terms._term_statistics import make_count_records
from cython.cimports.hmmtools.terms.statistics_types import ENTITY_TYPE_COUNT, EntityStatistics
from cython.cimports.hmmtools.terms.types import (
    MAX_TERM_LENGTH, OOV_SURPRISAL, CandidateFinder, to_string,
)  # fmt: skip
from cython.cimports.libc.string import memcpy

from hmmtools.native.memory import allocate_zeros
from hmmtools.terms._candidates import CandidateFinderOwner
from hmmtools.terms._term_statistics import TopCandidates

# The log-odds of an occurrence are clamped to this range, so that no single one decides.
MIN_LOG_ODDS = declare(cython.double, -5)
MAX_LOG_ODDS = declare(cython.double, 3)
ENTITY_FLAGS = declare(cython.int, LIST_CONTROLS | TAGGING | KEEP_TERMS_WHOLE)


class EntityEvidence(NamedTuple):
    term: str
    occurrences: int
    tag_fractions: list[float]  # by entity type: the fraction of occurrences with its tag
    log_odds: list[float]  # by entity type: the mean, given the neighbors, against the best other


@cfunc
@nogil
@exceptval(check=False)
def find_entity_candidates(finder: pointer[CandidateFinder]) -> isize:
    """List the tokens that are tagged as entities or out of vocabulary. Return their number."""
    buffer, candidates = finder[0].buffer, finder[0].candidates
    count: isize = 0
    for k in range(buffer[0].token_count):
        token, surprisal = buffer[0].tokens[k], finder[0].surprisals[k]
        candidates[count].hash, candidates[count].surprisal = finder[0].hashes[k], surprisal
        if token.stop - token.start <= MAX_TERM_LENGTH and not token.flags & CONTROL:
            count += buffer[0].tagger.entity_tags[token.tag] | (surprisal == OOV_SURPRISAL)
    return count


@cython.final
@cclass
class EntityCollector:
    """The statistics of a text's entities. It has the same methods as TermCollector."""

    owned_buffers: list[object]
    ids: IdTable
    statistics: pointer[EntityStatistics]  # by id, from 1
    tag_ids = declare(u16s[5])

    def __init__(self, tag_ids: list[int]) -> None:
        """`tag_ids` has the ids of the three entity tags, the noun tag and the verb tag."""
        self.owned_buffers = []
        for i in range(5):
            self.tag_ids[i] = tag_ids[i]

    def count_candidates(self, owner: CandidateFinderOwner, data: bytes) -> bytearray:
        return make_count_records(owner, data, ENTITY_FLAGS, find_entity_candidates)

    def select_candidates(self, selected: TopCandidates) -> None:
        self.ids = create_id_table(self.owned_buffers, allocate_zeros, len(selected.keys))
        for key in selected.keys:
            find_id(address(self.ids), key, True)
        memory = allocate_zeros((len(selected.keys) + 1) * cython.sizeof(EntityStatistics))
        self.statistics = cast(pointer[EntityStatistics], retain_buffer(self.owned_buffers, memory))

    @cfunc
    @nogil
    @exceptval(check=False)
    def record_token(
        self,
        entity: pointer[EntityStatistics],
        buffer: pointer[DecodeBuffer],
        k: isize,
        line_number: u64,
    ) -> void:
        """Add the evidence of the token at index `k` to `entity`."""
        costs = declare(i32s[5])
        token, source = buffer[0].tokens + k, buffer[0].text.source
        acquire_lock(address(entity[0].lock))
        if update_earliest(address(entity[0].earliest), line_number):
            entity[0].length = min(token[0].stop - token[0].start, MAX_TERM_LENGTH)
            memcpy(entity[0].surface, source + token[0].start, 4 * entity[0].length)
        before = token - 1 if k else cast(pointer[Token], cython.NULL)
        after = token + 1 if k + 1 < buffer[0].token_count else cast(pointer[Token], cython.NULL)
        compute_tag_costs_between(
            buffer[0].tagger.pos_model, source, before, after, self.tag_ids, 5, costs
        )
        for entity_type in range(ENTITY_TYPE_COUNT):
            best_other_cost = costs[4]
            for other in range(4):
                if other != entity_type:
                    best_other_cost = min(best_other_cost, costs[other])
            margin = best_other_cost - costs[entity_type]
            log_odds: float = margin / cast(cython.double, COST_SCALE)
            entity[0].log_odds_sums[entity_type] += min(max(log_odds, MIN_LOG_ODDS), MAX_LOG_ODDS)
            entity[0].tag_counts[entity_type] += token[0].tag == self.tag_ids[entity_type]
        entity[0].count += 1
        release_lock(address(entity[0].lock))

    def collect_statistics(
        self, owner: CandidateFinderOwner, data: bytes, line_number: u64
    ) -> None:
        finder, cursor = configure_finder(owner, ENTITY_FLAGS), get_buffer_pointer(data)
        end, buffer = cursor + len(data), finder[0].buffer
        with nogil:
            while read_next_tokens(finder, address(cursor), end):
                for k in range(buffer[0].token_count):
                    if entity_id := find_id(address(self.ids), finder[0].hashes[k] >> 8, False):
                        self.record_token(self.statistics + entity_id, buffer, k, line_number)

    def get_results(self) -> Iterator[EntityEvidence]:
        for entity_id in range(1, self.ids.count + 1):
            entity = self.statistics + entity_id
            count: float = entity[0].count
            yield EntityEvidence(
                to_string(entity[0].surface, entity[0].length),
                entity[0].count,
                [entity[0].tag_counts[i] / count for i in range(ENTITY_TYPE_COUNT)],
                [entity[0].log_odds_sums[i] / count for i in range(ENTITY_TYPE_COUNT)],
            )
