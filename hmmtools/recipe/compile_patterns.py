"""Compiles patterns.txt to a minimal DFA, and writes it to data/patterns.bin.

Usage: python -m hmmtools.recipe.compile_patterns

The input of the DFA is the characters of a text. Between them are a symbol for the end of each word
and one for its start, which carry its part of speech. A set of symbols is a bit mask.
"""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from hmmtools.model.character_tables import load_matching_map
from hmmtools.ner import pattern_tables
from hmmtools.ner.pattern_tables import (
    OTHER_TAG,
    RULE_TYPES,
    UNKNOWN_BOUNDARY,
    PatternTables,
)
from hmmtools.recipe.pattern_grammar import (
    Atom,
    Characters,
    Choice,
    Expression,
    Repetition,
    Sequence,
    WordEdge,
    parse_grammar,
)

GRAMMAR_PATH = Path(__file__).with_name("patterns.txt")
BEFORE_LENGTH = 2  # characters of context before an entity

type Row = dict[int, int]  # by next state: the symbols that lead to it


def make_mask(symbols: Iterable[int]) -> int:
    return sum({1 << symbol for symbol in symbols})


def iterate_symbols(mask: int) -> Iterator[int]:
    while mask:
        yield (symbol := mask.bit_length() - 1)
        mask ^= 1 << symbol


class Nfa:
    """A Thompson automaton. State 0 is the initial one."""

    def __init__(self, rules: list[tuple[str, Expression]]) -> None:
        self.moves: dict[int, tuple[Atom, int]] = {}
        self.empty_moves: list[list[int]] = [[]]
        self.final_types: dict[int, int] = {}  # an earlier rule has a lower final state
        for rule_type, expression in rules:
            final_state = self._add_state(self._add_expression(expression, 0))
            self.final_types[final_state] = RULE_TYPES.index(rule_type)

    def _add_state(self, *sources: int) -> int:
        """Return a new state, with an empty move to it from each of `sources`."""
        for source in sources:
            self.empty_moves[source].append(len(self.empty_moves))
        self.empty_moves.append([])
        return len(self.empty_moves) - 1

    def _add_expression(self, expression: Expression, state: int) -> int:
        """Add the states that match `expression` from `state`, and return the last."""
        match expression:
            case Sequence(items):
                for item in items:
                    state = self._add_expression(item, state)
                return state
            case Choice(alternatives):
                return self._add_state(*[self._add_expression(x, state) for x in alternatives])
            case Repetition(item, min_count, max_count):
                ends = [self._add_expression(Sequence([item] * min_count), state)]
                if max_count is None:
                    loop = self._add_state(ends[0])
                    self.empty_moves[self._add_expression(item, loop)].append(loop)
                    return self._add_state(loop)
                for _ in range(max_count - min_count):
                    ends.append(self._add_expression(item, ends[-1]))
                return self._add_state(*ends)
        source, target = self._add_state(state), self._add_state()
        self.moves[source] = expression, target
        return target

    def compute_closure(self, state: int) -> frozenset[int]:
        """Return the states with a move, and the final ones, that empty moves reach."""
        reached, stack = {state}, [state]
        while stack:
            targets = set(self.empty_moves[stack.pop()]) - reached
            reached |= targets
            stack += targets
        return frozenset(x for x in reached if x in self.moves or x in self.final_types)


class Alphabet:
    """Gives one symbol to the characters that no atom tells apart, and two to each tag."""

    def __init__(self, atoms: set[Atom]) -> None:
        classes = list({atom.members for atom in atoms if isinstance(atom, Characters)})
        symbols_by_signature: dict[frozenset[frozenset[str]], int] = {frozenset(): 0}
        self.character_symbols: dict[str, int] = {}
        for character in sorted(frozenset().union(*classes)):
            signature = frozenset(members for members in classes if character in members)
            symbol = symbols_by_signature.setdefault(signature, len(symbols_by_signature))
            self.character_symbols[character] = symbol
        count = len(symbols_by_signature)
        self.character_mask = make_mask(range(count))
        tags = {tag for atom in atoms if isinstance(atom, WordEdge) for tag in atom.tags}
        self.word_symbols = {
            tag: [count + 2 * index, count + 2 * index + 1]
            for index, tag in enumerate([*sorted(tags), OTHER_TAG, UNKNOWN_BOUNDARY])
        }
        self.symbol_count = count + 2 * len(self.word_symbols)

    def _make_word_mask(self, side: str, tags: Iterable[str] = ()) -> int:
        index, tags = ["end", "start"].index(side), tags or self.word_symbols
        return make_mask(self.word_symbols[tag][index] for tag in [*tags, UNKNOWN_BOUNDARY])

    def compute_masks(self, atom: Atom) -> tuple[int, int]:
        """Return the symbols that `atom` matches, and those that may come before them."""
        start_mask, end_mask = self._make_word_mask("start"), self._make_word_mask("end")
        if isinstance(atom, WordEdge):
            return self._make_word_mask(*atom), end_mask if atom.side == "start" else 0
        mask = make_mask(map(self.character_symbols.__getitem__, atom.members))
        mask ^= self.character_mask if atom.is_negated else 0
        return mask, 0 if atom.is_inside_word else start_mask | end_mask

    def build_character_table(self) -> bytes:
        """Return the symbol of each code point below 0x10000, which is that of its folded form."""
        folds, symbols = load_matching_map(), self.character_symbols
        if unfolded := [character for character in symbols if ord(character) in folds]:
            raise ValueError(f"the grammar has {unfolded}, which folded text never has")
        return array("H", [symbols.get(chr(folds.get(x, x)), 0) for x in range(0x10000)]).tobytes()


def build_dfa(nfa: Nfa, alphabet: Alphabet) -> tuple[list[Row], list[int]]:
    """Return the row and the rule type of each state, by the subset construction."""
    masks = {atom: alphabet.compute_masks(atom) for atom in {x for x, _ in nfa.moves.values()}}
    closures = {target: nfa.compute_closure(target) for _, target in nfa.moves.values()}
    subsets = [frozenset(), nfa.compute_closure(0)]
    state_ids = {subset: state for state, subset in enumerate(subsets)}
    rows: list[Row] = []
    for subset in subsets:  # the list grows
        targets_by_mask: defaultdict[int, set[int]] = defaultdict(set)
        for state in subset & nfa.moves.keys():
            atom, target = nfa.moves[state]
            targets_by_mask[masks[atom][0]] |= closures[target]
            targets_by_mask[masks[atom][1]].add(state)
        partition = {(1 << alphabet.symbol_count) - 1: frozenset[int]()}
        for mask, targets in targets_by_mask.items():
            for part in [part for part in partition if part & mask]:
                part_targets = partition.pop(part)
                partition[part & mask] = part_targets | targets
                if part & ~mask:
                    partition[part & ~mask] = part_targets
        rows.append(defaultdict(int))
        for part, part_targets in sorted(partition.items()):
            if state_ids.setdefault(part_targets, len(subsets)) == len(subsets):
                subsets.append(part_targets)
            rows[-1][state_ids[part_targets]] |= part
    final_states = (min(subset & nfa.final_types.keys(), default=0) for subset in subsets)
    return rows, [nfa.final_types.get(state, 0) for state in final_states]


def rename_states(row: Row, new_states: list[int]) -> Row:
    renamed: Row = defaultdict(int)
    for state, mask in row.items():
        renamed[new_states[state]] |= mask
    return renamed


def minimize_dfa(rows: list[Row], rule_types: list[int]) -> tuple[list[Row], list[int]]:
    """Merge equivalent states by Moore's algorithm. States 0 and 1 keep their numbers."""
    groups, previous_groups = rule_types, list[int]()
    while groups != previous_groups:
        group_ids: dict[object, int] = {}
        signatures = [
            (group, frozenset(rename_states(row, groups).items()))
            for group, row in zip(groups, rows, strict=True)
        ]
        previous_groups = groups
        groups = [group_ids.setdefault(signature, len(group_ids)) for signature in signatures]
    members = {group: state for state, group in enumerate(groups)}.values()
    return [rename_states(rows[x], groups) for x in members], [rule_types[x] for x in members]


def follow_symbols(rows: list[Row], states: set[int], mask: int) -> set[int]:
    """Return the live states that a symbol of `mask` leads to from one of `states`."""
    return {x for state in states for x, symbols in rows[state].items() if x and symbols & mask}


def build_first_pairs(rows: list[Row], alphabet: Alphabet) -> bytes:
    """Return whether each pair of characters can follow the context before an entity."""

    def follow_word_edges(states: set[int]) -> set[int]:
        for _ in "end", "start":
            states = states | follow_symbols(rows, states, ~alphabet.character_mask)
        return states

    states, pairs = {1}, bytearray(alphabet.symbol_count**2)
    for _ in range(BEFORE_LENGTH):
        states = follow_symbols(rows, states, alphabet.character_mask)
    states = follow_word_edges(states)
    for first in iterate_symbols(alphabet.character_mask):
        next_states = follow_word_edges(follow_symbols(rows, states, 1 << first))
        for mask in {mask for state in next_states for x, mask in rows[state].items() if x}:
            for second in iterate_symbols(mask):
                pairs[alphabet.symbol_count * first + second] = True
    return bytes(pairs)


def compile_grammar(grammar: bytes) -> PatternTables:
    nfa = Nfa(parse_grammar(grammar.decode()))
    alphabet = Alphabet({atom for atom, _ in nfa.moves.values()})
    character_table = alphabet.build_character_table()
    rows, rule_types = minimize_dfa(*build_dfa(nfa, alphabet))
    transitions = array("H", bytes(2 * alphabet.symbol_count * len(rows)))
    for state, row in enumerate(rows):
        for target in filter(None, row):
            for symbol in iterate_symbols(row[target]):
                transitions[alphabet.symbol_count * state + symbol] = target
    return PatternTables(
        grammar_checksum=zlib.crc32(grammar),
        character_symbols=character_table,
        word_symbols=alphabet.word_symbols,
        symbol_count=alphabet.symbol_count,
        first_pairs=build_first_pairs(rows, alphabet),
        transitions=transitions.tobytes(),
        rule_types=bytes(rule_types),
    )


if __name__ == "__main__":
    Path(pattern_tables.BUILT_IN).write_bytes(compile_grammar(GRAMMAR_PATH.read_bytes()).encode())
