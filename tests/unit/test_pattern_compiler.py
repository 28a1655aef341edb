"""The compiler of recipe/patterns.txt, against Python's regular expressions."""

import random
import re
import zlib

import pytest

from hmmtools.ner.pattern_tables import load_pattern_tables
from hmmtools.recipe.compile_patterns import GRAMMAR_PATH, compile_grammar


def generate_expression(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "c", "[a-b]", "[^a]", "."])
    first, second = (generate_expression(rng, rng.randrange(depth)) for _ in range(2))
    quantifier = rng.choice(["", "?", "*", "+", "{2}", "{1,3}"])
    return f"({first}{rng.choice(['', '|'])}{second}){quantifier}"


def is_accepted(tables, text):
    symbols = memoryview(tables.character_symbols).cast("H")
    transitions, state = memoryview(tables.transitions).cast("H"), 1
    for character in text:
        state = transitions[tables.symbol_count * state + symbols[ord(character)]]
    return tables.rule_types[state] != 0


@pytest.mark.parametrize("seed", range(8))
def test_automaton_accepts_what_the_expression_matches(seed):
    rng = random.Random(seed)
    expression = generate_expression(rng, 4)
    tables = compile_grammar(f"BODY = {expression}\ndate: .. / BODY / .\n".encode())
    texts = ["".join(rng.choices("abcd", k=rng.randrange(3, 11))) for _ in range(2000)]
    expected = [bool(re.fullmatch(f"..{expression}.", text)) for text in texts]
    assert [is_accepted(tables, text) for text in texts] == expected
    assert any(expected)


@pytest.mark.parametrize(
    ("grammar", "message"),
    [("date: .. / (a / .", "expected '\\)'"), ("date: .. / 萬 / .", "folded text never has")],
)
def test_invalid_grammar_is_rejected(grammar, message):
    with pytest.raises(ValueError, match=message):
        compile_grammar(grammar.encode())


def test_built_in_tables_are_those_of_the_grammar():
    assert load_pattern_tables().grammar_checksum == zlib.crc32(GRAMMAR_PATH.read_bytes())
