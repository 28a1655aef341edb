"""Estimates a part-of-speech tagger from sorted counts of words; see hmmtools(7).

A word's record depends only on its own counts and on those of the tags. Memory is therefore bounded
by the size of the tagger, however many words there are.
"""

import math
import struct
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from hmmtools.errors import HmmError, format_parameter
from hmmtools.io.external_sort import Run, Sorter
from hmmtools.model._pos_lexicon import (
    COST_UNITS_PER_NAT,
    MAX_TAGS_PER_WORD,
    NEIGHBOR_TAG_COUNT,
    PosLexicon,
    build_hash_table,
    compute_feature_keys,
)
from hmmtools.model.pos_tables import PosTables
from hmmtools.training._pos_records import NeighborCounts, iterate_words
from hmmtools.training.record_pruning import RecordPruner

# Tuned on the ninth tenth of People's Daily, after training on the first eight.
BACKOFF_COUNT = 2.5  # Witten-Bell back-off mass for each distinct neighbor tag of a word
CONTEXT_WEIGHT = 0.8  # below 1, since both words of a transition score the same two tags
TRANSITION_PRIOR = 0.5  # added to the count of each transition
RARE_WORD_COUNT = 20  # occurrences below which a word may have unseen tags
FORM_PSEUDOCOUNT = 0.3  # the pseudocount that a rare word's form distributes over the tags
FEATURE_WEIGHTS = 0.5, 0.6, 0.9, 0.8, 1, 0.4  # below 1, since the features overlap
MIN_TYPICAL_RATIO = 0.3  # relative to a word's top tag, to train the form features
MIN_CANDIDATE_RATIO = 0.004  # relative to a word's top tag, to be a candidate

MAX_FEATURE_FRACTION = 0.25  # of the tagger's size
MAX_PRUNING_ERROR = 0.07  # the fraction of the corpus that pruning may cause to be mistagged
_RECORD = struct.Struct("<QQ")


def _quantize_cost(nats: float) -> int:
    """Return `nats` in cost units, clamped to one byte."""
    return min(max(round(COST_UNITS_PER_NAT * nats), 0), 255)


class PosEstimator:
    def __init__(
        self, tags: list[str], records: Run, tag_id_map: list[int], lexicon: PosLexicon
    ) -> None:
        self._tags, self._records = tags, records
        self._tag_id_map, self._lexicon = tag_id_map, lexicon
        tag_count = len(tags) + 1
        # Counts, indexed by [previous tag][tag].
        self._transitions = [[TRANSITION_PRIOR] * tag_count for _ in range(tag_count)]
        self._word_counts = [TRANSITION_PRIOR] * tag_count  # distinct words with each tag
        for _, _, previous_tags, next_tags in self._iterate_words():
            for tag, counts in previous_tags.items():
                for other, count in counts.items():
                    self._transitions[other][tag] += count
                self._transitions[tag][0] += next_tags[tag].get(0, 0)
            for tag in _select_typical_tags(previous_tags):
                self._word_counts[tag] += 1
        self._totals = [math.fsum(column) for column in zip(*self._transitions, strict=True)]
        # P(next tag | tag) and P(previous tag | tag).
        self._next_probabilities = [_normalize_counts(row) for row in self._transitions]
        self._previous_probabilities = [
            _normalize_counts(column) for column in zip(*self._transitions, strict=True)
        ]

    def _iterate_words(self) -> Iterator[tuple[int, list[int], NeighborCounts, NeighborCounts]]:
        return iterate_words(self._records.read_chunks(), self._tag_id_map)

    def build_tables(self, sorter: Sorter, memory: int, max_size: int) -> PosTables:
        """Return a tagger of up to `max_size` bytes, sorting its features in `memory` bytes."""
        transition_costs = bytes(
            _quantize_cost(-math.log(probability))
            for row in self._next_probabilities
            for probability in row
        )
        unknown_costs = bytes(
            _quantize_cost(math.log(n / words))
            for n, words in zip(self._totals, self._word_counts, strict=True)
        )
        empty = PosTables(self._tags, transition_costs, unknown_costs, *build_hash_table([], 0))
        free_size = max_size - empty.get_size() - 256  # for the section names

        features = RecordPruner(MAX_FEATURE_FRACTION * free_size)
        feature_counts = sorter.sort_chunks(
            self._make_feature_records(), memory, False, max_in_memory_size=0
        )
        self._add_features(feature_counts, features)
        del feature_counts
        self._lexicon.set_tables(PosTables(*empty[:3], *build_hash_table(features, features.count)))

        words = RecordPruner((1 - MAX_FEATURE_FRACTION) * free_size + features.free_size)
        for key, form, previous_tags, next_tags in self._iterate_words():
            words.add_record(
                key, self._encode_word(form, previous_tags, next_tags), _sum_counts(previous_tags)
            )
        self._check_pruning_error(words)
        hash_table = build_hash_table(chain(words, features), words.count + features.count)
        return PosTables(*empty[:3], *hash_table)

    def _check_pruning_error(self, words: RecordPruner) -> None:
        """Reject a size at which too many of the corpus's own words would get a wrong tag."""
        error_count = total = 0
        for _, form, previous_tags, _ in self._iterate_words() if words.has_dropped(1) else ():
            total += _sum_counts(previous_tags)
            if words.has_dropped(_sum_counts(previous_tags)):
                probabilities = self._predict_tags(form)
                predicted_tag = 1 + probabilities.index(max(probabilities))
                if predicted_tag not in previous_tags:
                    error_count += _sum_counts(previous_tags)
        if error_count > MAX_PRUNING_ERROR * total:
            cause = f"so small a tagger would get {error_count / total:.0%} of its own words wrong"
            raise HmmError(f"{cause}; raise {format_parameter('max_size')}")

    def _predict_tags(self, form: list[int]) -> list[float]:
        """Return P(tag | form) for the tags from id 1 on."""
        costs = self._lexicon.compute_form_costs(form)[1:]
        pairs = zip(costs, self._totals[1:], strict=True)
        min_cost = min(costs)
        return _normalize_counts(
            [math.exp((min_cost - cost) / COST_UNITS_PER_NAT) * total for cost, total in pairs]
        )

    def _make_feature_records(self) -> Iterator[bytes]:
        """Yield sortable records that count words by feature key, feature index and tag."""
        for _, form, previous_tags, _ in self._iterate_words():
            keys = [key << 24 | i << 8 for i, key in enumerate(compute_feature_keys(form)) if key]
            tags = _select_typical_tags(previous_tags)
            yield b"".join([_RECORD.pack(key | tag, 1) for key in keys for tag in tags])

    def _add_features(self, records: Run, pruner: RecordPruner) -> None:
        """Add a record for each feature in the sorted `records` to `pruner`.

        A tag's score is log(P(tag | feature) / P(tag)), less the same for an unseen tag. A
        feature's importance is its information about the tag, in nats, summed over its words.
        """
        probabilities = _normalize_counts(self._word_counts)
        counts = (row for chunk in records.read_chunks() for row in _RECORD.iter_unpack(chunk))
        for key, group in groupby(counts, lambda row: row[0] >> 24):
            by_tag = {packed & 255: (packed >> 8 & 255, count) for packed, count in group}
            record = bytearray([len(by_tag)])
            for tag, (feature, count) in by_tag.items():
                log_ratio = math.log(1 + count / probabilities[tag])
                record += bytes([tag, _quantize_cost(FEATURE_WEIGHTS[feature] * log_ratio)])
            total = sum(count for _, count in by_tag.values())
            information = sum(
                n * math.log(n / total / probabilities[tag]) for tag, (_, n) in by_tag.items()
            )
            pruner.add_record(key, bytes(record), 1 + max(round(information), 0))

    def _estimate_tag_counts(
        self, form: list[int], previous_tags: NeighborCounts
    ) -> dict[int, float]:
        """Return the counts of a word's most likely tags, smoothed by its `form` if it is rare."""
        counts = {tag: sum(row.values()) for tag, row in previous_tags.items()}
        estimates: dict[int, float] = {}
        if sum(counts.values()) < RARE_WORD_COUNT:
            estimates = dict(enumerate([FORM_PSEUDOCOUNT * p for p in self._predict_tags(form)], 1))
        for tag, count in counts.items():
            estimates[tag] = count + estimates.get(tag, 0)
        min_count = MIN_CANDIDATE_RATIO * max(estimates.values())
        best = sorted([(-count, tag) for tag, count in estimates.items() if count >= min_count])
        return {tag: estimates[tag] for _, tag in best[:MAX_TAGS_PER_WORD]}

    def _encode_word(
        self, form: list[int], previous_tags: NeighborCounts, next_tags: NeighborCounts
    ) -> bytes:
        """Return a word's record in the layout of model/pos_layout.pxd."""
        costs, contexts = {}, {}
        for tag, count in self._estimate_tag_counts(form, previous_tags).items():
            costs[tag], contexts[tag] = math.log(self._totals[tag] / count), b""
            if tag not in previous_tags and tag not in next_tags:
                continue
            previous_cost, previous_reductions = _estimate_context(
                previous_tags.get(tag, {}), self._previous_probabilities[tag]
            )
            next_cost, next_reductions = _estimate_context(
                next_tags.get(tag, {}), self._next_probabilities[tag]
            )
            costs[tag] = costs[tag] + previous_cost + next_cost
            masks = (
                sum(1 << other for other in reductions)
                for reductions in (previous_reductions, next_reductions)
            )
            reductions = bytes([*previous_reductions.values(), *next_reductions.values()])
            contexts[tag] = reductions and struct.pack("<II", *masks) + reductions
        record, tail, min_cost = bytearray([len(costs)]), b"", min(costs.values())
        for i, (tag, cost) in enumerate(costs.items()):
            context_offset = 4 * (len(costs) - i) + len(tail) if contexts[tag] else 0
            record += struct.pack("<BBH", tag, _quantize_cost(cost - min_cost), context_offset)
            tail += contexts[tag]
        return bytes(record + tail)


def _sum_counts(neighbor_counts: NeighborCounts) -> int:
    return sum(sum(counts.values()) for counts in neighbor_counts.values())


def _select_typical_tags(neighbor_counts: NeighborCounts) -> list[int]:
    """Return the tags of a word that are frequent enough to train the unknown-word model."""
    counts = {tag: sum(row.values()) for tag, row in neighbor_counts.items()}
    return [tag for tag in counts if counts[tag] >= MIN_TYPICAL_RATIO * max(counts.values())]


def _normalize_counts(counts: Sequence[float]) -> list[float]:
    total = math.fsum(counts)
    return [count / total for count in counts]


def _estimate_context(
    counts: dict[int, int], backoff_probabilities: list[float]
) -> tuple[float, dict[int, int]]:
    """Return the Witten-Bell back-off cost, and the quantized cost reduction of each seen tag."""
    backoff_mass = BACKOFF_COUNT * len(counts)
    reductions = {
        tag: _quantize_cost(
            CONTEXT_WEIGHT * math.log(1 + counts[tag] / (backoff_mass * backoff_probabilities[tag]))
        )
        for tag in sorted(counts)
        if tag < NEIGHBOR_TAG_COUNT
    }
    cost = CONTEXT_WEIGHT * math.log(1 + sum(counts.values()) / backoff_mass) if counts else 0
    return cost, {tag: reduction for tag, reduction in reductions.items() if reduction}
