"""The jieba API, for programs that were written for jieba; see hmmtools-jieba(3)."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from hmmtools import __version__ as __version__
from hmmtools.jieba import unsupported
from hmmtools.jieba._compat import *  # noqa: F403
from hmmtools.jieba.tokenizer import Tokenizer as Tokenizer
from hmmtools.jieba.tokenizer import dt as dt

if TYPE_CHECKING:
    from hmmtools.jieba import analyse as analyse
    from hmmtools.jieba import finalseg as finalseg
    from hmmtools.jieba import posseg as posseg

# Unlike an import statement, import_module is eager even with -X lazy_imports=all.
_SUBMODULES = {
    name: import_module(f"{__name__}.{name}")
    for name in ("_compat", "finalseg", "posseg", "analyse", "analyse.textrank", "analyse.tfidf")
}

DEFAULT_DICT, DEFAULT_DICT_NAME = None, "dict.txt"  # hmmtools has no such file
pool = None

cut, lcut, tokenize = dt.cut, dt.lcut, dt.tokenize
cut_for_search, lcut_for_search = dt.cut_for_search, dt.lcut_for_search
load_userdict, set_dictionary = dt.load_userdict, dt.set_dictionary
add_word, del_word = dt.add_word, dt.del_word
suggest_freq, get_FREQ = dt.suggest_freq, dt.get_FREQ
initialize, calc, get_DAG, get_dict_file = dt.initialize, dt.calc, dt.get_DAG, dt.get_dict_file

unsupported.declare_unsupported(
    __name__,
    {
        "re_han_default re_skip_default re_eng re_han re_skip": unsupported.PATTERNS_HINT,
        "re_userdict": "it reads hmm-words(5); put TABs between the fields of odd entries",
        "user_word_tag_tab": unsupported.TAGS_HINT,
        "FREQ total": unsupported.FREQUENCIES_HINT,
        "DICT_WRITING": unsupported.INTERNAL_HINT,
    },
)
_HMM_TABLES = "prob_start", "prob_trans", "prob_emit"
_UNSUPPORTED_MODULES = {
    **{f"finalseg.{name}": unsupported.HMM_HINT for name in _HMM_TABLES},
    **{
        f"posseg.{name}": unsupported.HMM_HINT
        for name in (*_HMM_TABLES, "char_state_tab", "viterbi")
    },
    **{
        f"lac_small{suffix}": unsupported.PADDLE_HINT
        for suffix in ("", ".predict", ".creator", ".nets", ".utils")
    },
    "lac_small.reader_small": unsupported.PADDLE_HINT,
    "analyse.analyzer": unsupported.WHOOSH_HINT,
}


def enable_parallel(processnum: int | None = None) -> None:
    """Do nothing: the output is the same, and one thread is faster than jieba's processes."""


def disable_parallel() -> None:
    """Do nothing."""


def install() -> None:
    """Make every import of jieba or of its submodules resolve to this package."""
    package = sys.modules[__name__]
    if sys.modules.setdefault("jieba", package) is not package:
        raise RuntimeError("jieba is already imported; call install() before importing its users")
    sys.modules.update({f"jieba.{name}": module for name, module in _SUBMODULES.items()})
    for name, hint in _UNSUPPORTED_MODULES.items():
        parent, _, child = f"jieba.{name}".rpartition(".")
        module = sys.modules[f"jieba.{name}"] = unsupported.UnsupportedModule(f"jieba.{name}", hint)
        vars(sys.modules[parent]).setdefault(child, module)
