"""Pickles a module by name, with the words and settings that the program has given it.

Worker processes of joblib and Spark do not run the main script, so only the pickle of a function
can tell them about calls such as add_word.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple
lazy import hashlib

lazy import msgpack

lazy from hmmtools import jieba
lazy from hmmtools.jieba import analyse, tokenizer


class ModuleState(NamedTuple):
    """The state of the default tokenizer and keyword extractors. Pickles store it as a tuple."""

    default_tokenizer: tokenizer.Tokenizer
    tfidf_stop_words: list[str]
    textrank_stop_words: list[str]
    idf_table: dict[str, float]
    median_idf: float

    def compute_digest(self) -> bytes:
        segmenter = self.default_tokenizer.segmenter
        return hashlib.sha256(segmenter._to_msgpack() + msgpack.packb(self[1:])).digest()


_exported_digests: set[bytes] = set()  # of the states that originate in this process
_imported_digest: bytes | None = None  # of the last state that came from another process


def _get_state() -> ModuleState:
    tfidf, textrank = analyse.default_tfidf, analyse.default_textrank
    stop_words = sorted(tfidf.stop_words), sorted(textrank.stop_words)
    return ModuleState(tokenizer.dt, *stop_words, tfidf.idf_freq, tfidf.median_idf)


def _import_state(state: ModuleState, digest: bytes) -> None:
    """Replace the previous imported state, or merge if this process has changes of its own."""
    global _imported_digest
    if digest == _imported_digest or digest in _exported_digests:
        return
    tfidf, textrank = analyse.default_tfidf, analyse.default_textrank
    is_unmodified = _get_state().compute_digest() == _imported_digest
    if is_unmodified or not any(tokenizer.dt.segmenter._segmenter_state.options.entries):
        vars(tokenizer.dt).update(vars(state.default_tokenizer))
    else:
        tokenizer.dt._merge(state.default_tokenizer)
    for extractor, words in (tfidf, state.tfidf_stop_words), (textrank, state.textrank_stop_words):
        added_words = () if is_unmodified else set(extractor.stop_words) - extractor.STOP_WORDS
        extractor.stop_words = {*words, *added_words}
    if is_unmodified or state.idf_table:
        tfidf.idf_freq, tfidf.median_idf = state.idf_table, state.median_idf
    _imported_digest = digest


def restore_module(name: str, is_installed: bool, state: tuple[Any, ...], digest: bytes) -> object:
    """Pickles refer to this function by name."""
    if is_installed and "jieba" not in sys.modules:
        jieba.install()
    with tokenizer.dt.lock:
        _import_state(ModuleState(*state), digest)
    return import_module(name)


class PicklableModule(ModuleType):
    def __reduce__(self) -> tuple[object, ...]:
        with tokenizer.dt.lock:
            state = _get_state()
            digest = state.compute_digest()
            if digest != _imported_digest:
                _exported_digests.add(digest)
        is_installed = sys.modules.get("jieba") is jieba
        return restore_module, (self.__name__, is_installed, tuple(state), digest)
