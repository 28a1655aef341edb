"""The first-order hidden Markov model, and its parser for plain maps and lists."""

import math
from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

IMPOSSIBLE = -math.inf  # the logarithm of probability 0
MAX_STATES = 1024
MAX_EMISSIONS = 1 << 25  # states times symbols
SUM_TOLERANCE = 0.0011  # accepts 0.333 + 0.333 + 0.333 as 1
BMES = ["B", "M", "E", "S"]  # the beginning, middle and end of a word, and a single-character word
WORD_START_LABELS, WORD_END_LABELS = ("B", "S"), ("E", "S")

Distribution = dict[str, float]  # natural logarithms of probabilities; a missing key is impossible


def get_next_labels(label: str) -> tuple[str, str]:
    """Return the BMES labels that may follow `label`."""
    return WORD_START_LABELS if label in WORD_END_LABELS else ("M", "E")


class Hmm(NamedTuple):
    """A first-order HMM. The field names are also the keys in model files and in JSON."""

    states: list[str]
    start: Distribution
    transition: dict[str, Distribution]  # [from][to]
    emission: dict[str, Distribution]  # [state][symbol]
    unseen: Distribution  # by state: the log probability of each symbol that `emission` omits

    def get_symbols(self) -> list[str]:
        return sorted(set().union(*self.emission.values()))

    def is_bmes_model(self) -> bool:
        """Return whether the model labels characters with B, M, E and S, in legal order only."""
        return (
            set(self.states) == set(BMES)
            and set(self.start) <= set(WORD_START_LABELS)
            and all(set(self.transition[label]) <= set(get_next_labels(label)) for label in BMES)
            and all(len(symbol) == 1 for symbols in self.emission.values() for symbol in symbols)
        )

    def pack_parameters(
        self, symbols: Sequence[str | None], floor: float = IMPOSSIBLE
    ) -> array[float]:
        """Return the parameters as one array, in the layout of HmmParameters in types.pxd.

        `symbols` lists the symbols by id; None is a symbol that the model does not know. Log
        probabilities are raised to `floor`, except those of an illegal order of BMES labels.
        """
        is_bmes = self.is_bmes_model()

        def make_row(distribution: Distribution, legal_labels: Sequence[str]) -> Iterator[float]:
            for state in self.states:
                minimum = floor if not is_bmes or state in legal_labels else IMPOSSIBLE
                yield max(distribution.get(state, minimum), minimum)

        parameters = array("d", make_row(self.start, WORD_START_LABELS))
        parameters.extend(
            0 if not is_bmes or state in WORD_END_LABELS else IMPOSSIBLE for state in self.states
        )
        rows = [make_row(self.transition[state], get_next_labels(state)) for state in self.states]
        for column in zip(*rows, strict=True):
            parameters.extend(column)
        emission_start, state_count = len(parameters), len(self.states)
        unseen = array("d", [max(self.unseen.get(state, floor), floor) for state in self.states])
        parameters.extend(unseen * len(symbols))
        offsets = {symbol: emission_start + state_count * i for i, symbol in enumerate(symbols)}
        for i, state in enumerate(self.states):
            for symbol, log_probability in self.emission[state].items():
                parameters[offsets[symbol] + i] = max(log_probability, floor)
        return parameters


# In the functions below, `value` is unvalidated input, and `field` names it in error messages.


def _parse_names(value: object, field: str) -> list[str]:
    """Parse a list of distinct names. Integers, such as the faces of a die, become strings."""
    if not isinstance(value, list) or not value:
        raise ValueError(f"{field} must be a list of names, got {value!r:.40}")
    names = [str(name) if type(name) is int else name for name in value]
    for name in names:
        if (
            not isinstance(name, str)
            or name.split() != [name]
            or name.encode(errors="ignore").decode() != name  # it has a lone surrogate
        ):
            raise ValueError(f"{field} has {name!r:.40}; a name must be text without blanks")
    if len(set(names)) != len(names):
        raise ValueError(f"{field} has the same name twice; remove one")
    return names


def _parse_mapping(value: object, field: str, names: list[str] | None) -> dict[str, object]:
    """Parse a map with keys from `names` (any if None), or a list in the order of `names`."""
    if isinstance(value, list) and names is not None and len(value) == len(names):
        return dict(zip(names, value, strict=True))
    if not isinstance(value, dict):
        raise ValueError(f"{field} must be a map, or a list with an entry for each listed name")
    if names is None and value:
        _parse_names(list(value), field)
    elif names is not None and (unknown_keys := value.keys() - set(names)):
        key = min(map(str, unknown_keys))
        raise ValueError(f"{field} has {key!r:.40}, which is not listed; add it")
    return value


def _parse_distribution(
    value: object, field: str, names: list[str] | None, is_log: bool
) -> Distribution:
    if is_log:
        minimum, maximum, expected = IMPOSSIBLE, 1e-9, "a log-probability, 0 or less"
    else:
        minimum, maximum, expected = 0, 1, 'a probability, unless "log" is true'
    result = {}
    for name, number in _parse_mapping(value, field, names).items():
        if (
            not (type(number) is float or (type(number) is int and abs(number) < 1 << 63))
            or not minimum <= number <= maximum
        ):
            raise ValueError(f"{field} has {number!r:.40} for {name:.40}; it must be {expected}")
        if number > minimum and number > -1e100:  # jieba writes -3.14e100 for impossible
            result[name] = float(number) if is_log else math.log(number)
    return dict(sorted(result.items()))


def parse_hmm(fields: object, is_log: bool) -> Hmm:
    """Build a model from a map of its fields, or raise ValueError.

    The numbers are log probabilities if `is_log` is true, or else probabilities that sum to 1.
    """
    required, optional = ["states", "start", "transition", "emission"], ["symbols", "unseen", "log"]
    if not isinstance(fields, dict) or not set(required) <= fields.keys() <= {*required, *optional}:
        raise ValueError(
            f"give a map with {', '.join(required)}, and at most {', '.join(optional)}"
        )
    states = _parse_names(fields["states"], "states")
    if len(states) > MAX_STATES:
        raise ValueError(f"over {MAX_STATES} states, got {len(states)}; use fewer")
    ordered_states = BMES if set(states) == set(BMES) else states
    symbols = _parse_names(fields["symbols"], "symbols") if "symbols" in fields else None

    def parse_table(field: str, columns: list[str] | None) -> dict[str, Distribution]:
        rows = _parse_mapping(fields[field], field, states)
        return {
            state: _parse_distribution(rows.get(state, {}), f"{field} of {state}", columns, is_log)
            for state in ordered_states
        }

    hmm = Hmm(
        ordered_states,
        _parse_distribution(fields["start"], "start", states, is_log),
        parse_table("transition", states),
        parse_table("emission", symbols),
        _parse_distribution(fields.get("unseen", {}), "unseen", states, is_log),
    )
    symbol_count = len(hmm.get_symbols())
    if not 1 <= (cell_count := len(states) * symbol_count) <= MAX_EMISSIONS:
        raise ValueError(
            f"states times symbols must be from 1 to {MAX_EMISSIONS}, got {cell_count}"
        )
    if not is_log:
        _check_sums(hmm, symbol_count)
    return hmm


def _check_sums(hmm: Hmm, symbol_count: int) -> None:
    """Raise ValueError unless each distribution sums to 1."""

    def check_sum(field: str, distribution: Distribution, unseen_mass: float = 0) -> None:
        total = math.fsum(map(math.exp, distribution.values())) + unseen_mass
        if abs(total - 1) > SUM_TOLERANCE:
            raise ValueError(f"{field} sums to {total:.6g}; make it sum to 1")

    check_sum("start", hmm.start)
    for state in hmm.states:
        check_sum(f"transition of {state}", hmm.transition[state])
        unseen_count = symbol_count + 1 - len(hmm.emission[state])  # 1 for all unknown symbols
        unseen_mass = unseen_count * math.exp(hmm.unseen.get(state, IMPOSSIBLE))
        check_sum(f"emission of {state}", hmm.emission[state], unseen_mass)
