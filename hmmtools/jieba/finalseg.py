"""jieba.finalseg, which in jieba is the HMM alone. Here it is the model without user words."""

from hmmtools.jieba import unsupported
from hmmtools.jieba._compat import *  # noqa: F403
from hmmtools.jieba.tokenizer import Tokenizer, dt

cut = Tokenizer().cut
add_force_split = dt.del_word
load_model = unsupported.make_unsupported_function("load_model", unsupported.HMM_HINT)
viterbi = unsupported.make_unsupported_function("viterbi", unsupported.HMM_HINT)

unsupported.declare_unsupported(
    __name__,
    {
        "start_P trans_P emit_P PrevStatus MIN_FLOAT": unsupported.HMM_HINT,
        "PROB_START_P PROB_TRANS_P PROB_EMIT_P": unsupported.HMM_HINT,
        "re_han re_skip": unsupported.PATTERNS_HINT,
        "Force_Split_Words": "it stores them as dictionary entries; use del_word",
    },
)
