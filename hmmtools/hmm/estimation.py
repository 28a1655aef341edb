"""Estimates a first-order model from counts of starts, transitions and emissions."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from hmmtools.hmm.model import (
    BMES,
    WORD_END_LABELS,
    WORD_START_LABELS,
    Distribution,
    Hmm,
    get_next_labels,
)

TRANSITION_PRIOR = 0.01  # added to the count of each legal start and transition
LABELS_BY_ID = "MEBS"  # the order in which the compiled modules number the labels
START_OFFSET, DICTIONARY_OFFSET = 16, 20  # see EventCounts.from_bmes_counts


class EventCounts:
    """Counts of starts by state, of transitions [from][to] and of emissions [state][symbol]."""

    def __init__(self) -> None:
        # For expected counts: a sort key for each state's index in the model that produced them.
        self.state_order: dict[str, tuple[int, str]] = {}
        self.start: Counter[str] = Counter()
        self.transition: dict[str, Counter[str]] = defaultdict(Counter)
        self.emission: dict[str, Counter[str]] = defaultdict(Counter)

    @classmethod
    def from_bmes_counts(
        cls, transition_counts: Sequence[int], character_counts: Iterable[tuple[int, list[int]]]
    ) -> EventCounts:
        """Convert the counts of a CorpusStatistics, whose labels are ordered as LABELS_BY_ID.

        `transition_counts` holds a 4 by 4 matrix [from][to], then the counts of the labels that
        start a sentence, then those that start a dictionary entry. `character_counts` holds each
        code point with its count for each label.
        """
        events = cls()
        for i, label in enumerate(LABELS_BY_ID):
            # A dictionary entry may start a sentence, or follow any word.
            entry_count = transition_counts[DICTIONARY_OFFSET + i]
            events.start[label] = transition_counts[START_OFFSET + i] + entry_count
            for j, previous_label in enumerate(LABELS_BY_ID):
                extra_count = entry_count if previous_label in WORD_END_LABELS else 0
                events.transition[previous_label][label] = (
                    transition_counts[4 * j + i] + extra_count
                )
        for code_point, counts in character_counts:
            character = chr(code_point)
            for label, count in zip(LABELS_BY_ID, counts, strict=True):
                if count:
                    events.emission[label][character] = count
        return events

    def add_event(self, event_type: str, fields: list[str], count: int) -> None:
        """Add a line of a counts file. `event_type` is "state", "start", "step" or "emit"."""
        if event_type == "state":
            index, state = fields[0], fields[1]
            sort_key = len(index), index  # sorts decimal strings numerically
            self.state_order[state] = min(sort_key, self.state_order.get(state, sort_key))
        elif event_type == "start":
            self.start[fields[0]] += count
        else:
            table = self.transition if event_type == "step" else self.emission
            table[fields[0]][fields[1]] += count

    def add_counts(self, other: EventCounts, multiplier: int) -> None:
        counters = [(self.start, other.start)]
        counters += [(self.transition[state], row) for state, row in other.transition.items()]
        counters += [(self.emission[state], row) for state, row in other.emission.items()]
        for target, source in counters:
            target.update({name: multiplier * count for name, count in source.items()})

    def count_cells(self) -> int:
        """Return the size of the full transition matrix plus the number of emission entries."""
        return len(self.get_states()) ** 2 + sum(map(len, self.emission.values()))

    def get_states(self) -> list[str]:
        """Return the states in `state_order`, followed by the others in order of name."""
        counted = {*self.start, *self.transition, *self.emission}.union(*self.transition.values())
        ordered = sorted(self.state_order, key=lambda state: (self.state_order[state], state))
        return [*ordered, *sorted(counted.difference(ordered))]

    def estimate_unsmoothed(self) -> Hmm:
        """Return the maximum likelihood model, in which an event with no count is impossible.

        This is the M step of Baum-Welch.
        """
        states = self.get_states()
        transition = {state: _normalize_counts(self.transition[state]) for state in states}
        emission = {state: _normalize_counts(self.emission[state]) for state in states}
        return Hmm(states, _normalize_counts(self.start), transition, emission, {})

    def estimate_smoothed(self, is_bmes: bool) -> Hmm:
        """Return a model with additive smoothing.

        If `is_bmes` is true, the states are B, M, E and S, and only legal transitions are possible.
        """
        states = BMES if is_bmes else self.get_states()
        # One extra symbol represents all those that were not seen.
        symbol_count = len(set().union(*self.emission.values())) + 1
        start = _smooth_transitions(self.start, WORD_START_LABELS if is_bmes else states)
        hmm = Hmm(states, start, {}, {}, {})
        for state in states:
            next_states = get_next_labels(state) if is_bmes else states
            hmm.transition[state] = _smooth_transitions(self.transition[state], next_states)
            counts = self.emission[state]
            # As in Good-Turing estimation, a state with many singletons often emits new symbols.
            prior = (sum(count == 1 for count in counts.values()) + 0.5) / symbol_count
            total = counts.total() + prior * symbol_count
            hmm.emission[state] = {
                symbol: math.log((counts[symbol] + prior) / total) for symbol in sorted(counts)
            }
            hmm.unseen[state] = math.log(prior / total)
        return hmm


def _normalize_counts(counts: Counter[str]) -> Distribution:
    total = counts.total()
    return {name: math.log(counts[name] / total) for name in sorted(+counts)}


def _smooth_transitions(counts: Mapping[str, int], legal_states: Sequence[str]) -> Distribution:
    total = sum(counts[state] for state in legal_states) + TRANSITION_PRIOR * len(legal_states)
    return {state: math.log((counts[state] + TRANSITION_PRIOR) / total) for state in legal_states}
