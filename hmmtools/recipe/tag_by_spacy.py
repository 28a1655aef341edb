"""Writes spaCy's TAG:IOB:ENTITY for each word of standard input.

Usage: tag_by_spacy.py MODEL

IOB is B at the start of a named entity, I in the rest of it, and O elsewhere.
"""

import sys
from itertools import accumulate, pairwise

import spacy
from spacy.tokens import Doc

from hmmtools.recipe.simplified import simplify


def main() -> None:
    unused = ["parser", "tokenizer", "attribute_ruler", "senter"]
    config = {"nlp": {"tokenizer": {"segmenter": "char"}}}  # which needs no further package
    teacher = spacy.load(sys.argv[1], exclude=unused, config=config)

    def make_doc(line: str) -> Doc:
        text, ends = simplify("".join(line.split())), accumulate(map(len, line.split()), initial=0)
        words = [text[start:end] for start, end in pairwise(ends)]
        return Doc(teacher.vocab, words=words, spaces=[False] * len(words))

    for tagged in teacher.pipe(map(make_doc, sys.stdin), batch_size=128):
        print(*(f"{token.tag_}:{token.ent_iob_}:{token.ent_type_}" for token in tagged))


if __name__ == "__main__":
    main()
