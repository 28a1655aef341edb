"""jieba.posseg: words with their parts of speech."""

import sys
from collections.abc import Iterator
from typing import Any

from hmmtools.jieba import tokenizer as _tokenizer
from hmmtools.jieba import unsupported
from hmmtools.jieba._compat import *  # noqa: F403
from hmmtools.jieba._compat import Text, strdecode
from hmmtools.jieba._pair import Pair, make_pairs
from hmmtools.jieba._punctuation import split_punctuation_runs
from hmmtools.jieba.tokenizer import Tokenizer

pair = Pair
load_model = unsupported.make_unsupported_function("load_model", unsupported.HMM_HINT)
viterbi = unsupported.make_unsupported_function("viterbi", unsupported.HMM_HINT)

# Scripts test for these flags: jieba has x for punctuation, and one of its own for each particle.
FLAGS_BY_TAG = {
    "w": {"": "x"},
    "u": {"": "u", "的": "uj", "了": "ul", "地": "uv", "得": "ud"}
    | {"着": "uz", "著": "uz", "过": "ug", "過": "ug"},
}


class POSTokenizer:
    """A tagger that, as in jieba, delegates unknown attributes to its tokenizer."""

    word_tag_tab = unsupported.UnsupportedAttribute(unsupported.TAGS_HINT)
    load_word_tag = unsupported.make_unsupported_function("load_word_tag", unsupported.TAGS_HINT)

    def __init__(self, tokenizer: Tokenizer | None = None) -> None:
        self.tokenizer = tokenizer or Tokenizer()

    def __repr__(self) -> str:
        return f"<POSTokenizer tokenizer={self.tokenizer!r}>"

    def __getattr__(self, name: str) -> Any:
        if name == "tokenizer" or name.startswith("__"):  # `tokenizer` is unset during unpickling
            raise AttributeError(name)
        if hasattr(type(self), name):  # an unsupported attribute: raise its error again
            return object.__getattribute__(self, name)
        return getattr(self.tokenizer, name)

    def makesure_userdict_loaded(self) -> None:
        """Do nothing: user dictionaries take effect when they are loaded."""

    def lcut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> list[Pair]:
        if use_paddle:
            unsupported.raise_unsupported("use_paddle", unsupported.PADDLE_HINT)
        text = sentence if isinstance(sentence, str) else strdecode(sentence)
        tagged_words = self.tokenizer.with_names.tag(text, whitespace=True)
        return make_pairs(split_punctuation_runs(tagged_words), FLAGS_BY_TAG)

    def cut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> Iterator[Pair]:
        yield from self.lcut(sentence, HMM, use_paddle)


dt = POSTokenizer(_tokenizer.dt)
initialize = dt.initialize


class _ModuleFunctions:
    """Holds `cut` and `lcut`, so that they are pickled by name together with the module's state."""

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (sys.modules[__name__], "_functions")

    def lcut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> list[Pair]:
        return dt.lcut(sentence, HMM, use_paddle)

    def cut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> Iterator[Pair]:
        yield from dt.cut(sentence, HMM, use_paddle)


_functions = _ModuleFunctions()
cut, lcut = _functions.cut, _functions.lcut

unsupported.declare_unsupported(
    __name__,
    {
        "start_P trans_P emit_P char_state_tab_P": unsupported.HMM_HINT,
        "PROB_START_P PROB_TRANS_P PROB_EMIT_P CHAR_STATE_TAB_P": unsupported.HMM_HINT,
        "re_han_detail re_skip_detail re_han_internal re_skip_internal": unsupported.PATTERNS_HINT,
        "re_eng re_num re_eng1": unsupported.PATTERNS_HINT,
    },
)
