"""The sentences of a string, for Segmenter.split_sentences and the spaCy tokenizer."""

from itertools import accumulate

from hmmtools.segmentation._sentence_splitter import find_sentences

Sentence = tuple[str, int, int]  # the text, and its start and exclusive end offsets


def split_sentences(text: str) -> list[Sentence]:
    """Return the sentences of `text`, each without the whitespace around it."""
    if not isinstance(text, str):
        raise TypeError(f"the text must be a str, not {type(text).__name__}")
    return find_sentences(text)


def mark_sentence_starts(text: str, tokens: list[str], spaces: list[bool]) -> list[bool]:
    """Return whether each of `tokens` starts a sentence. They and their `spaces` make up `text`.

    Whitespace belongs to the sentence before it, or at the start of `text` to the first one.
    """
    start_offsets = {0, *(start for _, start, _ in split_sentences(text)[1:])}
    lengths = (len(token) + has_space for token, has_space in zip(tokens, spaces, strict=True))
    return [offset in start_offsets for offset in accumulate(lengths, initial=0)][:-1]
