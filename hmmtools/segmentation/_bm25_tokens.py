"""Replaces the words of the token list with the tokens for ranking by BM25.

Documents and queries get the same tokens, in the order of their starts:

- each word, and each word of three characters inside a longer one;
- each Chinese character, and each bigram inside a word;
- each bigram across a boundary next to a word of one character, which is where the segmentation of
  a query most often differs from that of a document;
- the letter runs and digit runs of a word, and its alphanumeric trigrams, for model numbers.

The mix was selected on half of the queries of each retrieval set of hmmtools-figures(7).
"""

from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import (
    CONTROL, ENDS_WORD, STARTS_WORD, Text, Token, is_whole_word,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    count_trailing_zeros, isize, likely, u16p, u32, u64, u64s, u8, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import (
    ASCII_SPACE, DIGIT, KATAKANA, LETTER, LINKER, NUMERAL, PUNCTUATION, SPACE, SYMBOL,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation._folding import fold_characters, fold_code_points
from cython.cimports.hmmtools.segmentation._search_tokens import (
    copy_tokens, find_alphanumeric_lengths, is_likely_subword,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import DecodeBuffer

# These words yield only their characters. Interrogatives are rare in documents, so BM25 would give
# them a high weight, although an answer does not repeat them. Bigrams with a particle are frequent
# and add nothing to the ranking.
FUNCTION_WORDS = (
    "什么 甚么 什么样 为什么 为甚么 怎么 怎么样 怎样 如何 为何 何 何时 何处 何种 啥 谁 多少 "
    "哪 哪个 哪些 哪里 哪儿 哪种 哪位 哪家 哪年 吗 呢 的 了"
).split()
FUNCTION_WORD_COUNT = declare(isize, 30)
MAX_FUNCTION_WORD_LENGTH = declare(isize, 3)
CODE_POINT_BITS = declare(isize, 21)
FUNCTION_WORD_KEYS = declare(
    u64s[30],
    [sum([ord(c) << 21 * i for i, c in enumerate(word)]) for word in FUNCTION_WORDS],
)
FILTER_INDICES = {ord(word[0]) % 1024 for word in FUNCTION_WORDS}
# By code point modulo 1024: whether a function word may start with it.
FUNCTION_WORD_FILTER = declare(u8s[1024], [n in FILTER_INDICES for n in range(1024)])


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_function_word(buffer: pointer[DecodeBuffer], word: Token) -> bint:
    """Return whether `word`, with each character folded, is one of FUNCTION_WORDS."""
    length: isize = word.stop - word.start
    folded = buffer[0].search.bm25_text + word.start
    if likely(not FUNCTION_WORD_FILTER[folded[0] % 1024]) or length > MAX_FUNCTION_WORD_LENGTH:
        return False
    key: u64 = 0
    for i in range(length):
        key |= cast(u64, folded[i]) << CODE_POINT_BITS * i
    is_listed: bint = False
    for i in range(FUNCTION_WORD_COUNT):
        is_listed |= FUNCTION_WORD_KEYS[i] == key
    return is_listed


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_unspaced(rule_class: u8) -> bint:
    """Return whether the class is that of a script that is written without spaces, like Chinese."""
    return (rule_class <= NUMERAL) | (rule_class == KATAKANA)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_indexable(text: pointer[Text], word: Token) -> bint:
    """Return whether `word` has more than punctuation and symbols, and no space or control."""
    has_content: bint = False
    for i in range(word.start, word.stop):
        rule_class = text[0].classes[i]
        if rule_class == SPACE or text[0].code_points[i] < ASCII_SPACE:
            return False
        has_content |= rule_class not in (PUNCTUATION, SYMBOL, LINKER)
    return has_content and is_whole_word(word)


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_inner_lengths(buffer: pointer[DecodeBuffer], word: Token, start: isize) -> u32:
    """Return a mask with a bit for the length of each token at `start` that is inside `word`."""
    classes = buffer[0].text.classes + start
    remaining: isize = word.stop - start
    lengths: u32
    if is_unspaced(classes[0]):
        has_bigram: bint = (remaining > 1) & is_unspaced(classes[1])
        lengths = 1 << 1 | has_bigram << 2
        if word.stop - word.start > 3 and remaining > 2 and has_bigram and is_unspaced(classes[2]):
            lengths |= is_likely_subword(buffer, start, 3) << 3
        return lengths
    if classes[0] not in (LETTER, DIGIT):
        return 0
    lengths = find_alphanumeric_lengths(address(buffer[0].text), word, start)
    if remaining > 2 and classes[1] in (LETTER, DIGIT) and classes[2] in (LETTER, DIGIT):
        lengths |= 1 << 3
    return lengths


@cfunc
@inline
@nogil
@exceptval(check=False)
def append_token(output: pointer[Token], start: isize, stop: isize) -> pointer[Token]:
    output[0].start, output[0].stop, output[0].flags = start, stop, STARTS_WORD | ENDS_WORD
    return output + 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def append_word_tokens(
    buffer: pointer[DecodeBuffer], word: Token, output: pointer[Token]
) -> pointer[Token]:
    """Append `word` and the tokens inside it, and return the new end of `output`."""
    has_word_token = is_indexable(address(buffer[0].text), word)
    if has_word_token:
        output = append_token(output, word.start, word.stop)
    for start in range(word.start, word.stop):
        lengths = find_inner_lengths(buffer, word, start)
        while lengths:
            stop: isize = start + count_trailing_zeros(lengths)
            if not (has_word_token and start == word.start and stop == word.stop):
                output = append_token(output, start, stop)
            lengths &= lengths - 1
    return output


@cfunc
@inline
@nogil
@exceptval(check=False)
def append_short_word_tokens(word: Token, output: pointer[Token]) -> pointer[Token]:
    """Do the work of `append_word_tokens` for one or two Chinese characters, without branches."""
    append_token(output, word.start, word.stop)
    append_token(output + 1, word.start, word.start + 1)
    append_token(output + 2, word.start + 1, word.stop)
    return output + 2 * (word.stop - word.start) - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def fold_by_word_table(
    buffer: pointer[DecodeBuffer], count: isize, next_entry_starts: u16p
) -> void:
    """Point each token to which the word table may apply at a folded copy, after `bm25_text`."""
    search, folds = address(buffer[0].search), buffer[0].config[0].folds
    for k in range(count):
        token = buffer[0].tokens + k
        if likely(next_entry_starts[token[0].start] >= token[0].stop):
            continue
        source, length = buffer[0].text.code_points + token[0].start, token[0].stop - token[0].start
        fold_code_points(folds, source, length, True, search[0].bm25_text + search[0].bm25_length)
        token[0].start = search[0].bm25_length
        search[0].bm25_length += length
        token[0].stop = search[0].bm25_length


@cfunc
@nogil
@exceptval(check=False)
def build_bm25_tokens(buffer: pointer[DecodeBuffer], count: isize) -> isize:
    """Replace the `count` words of the token list, and return the new count.

    The new tokens index `search.bm25_text`; CONTROL tokens stay as they are. The configuration must
    have a fold table.
    """
    text, search = address(buffer[0].text), address(buffer[0].search)
    classes, output = text[0].classes, buffer[0].tokens
    next_entry_starts = cast(u16p, text[0].backpointers)  # unused after decoding
    folds, end = buffer[0].config[0].folds, buffer[0].end
    fold_characters(folds, text[0].code_points, end, search[0].bm25_text, next_entry_starts)
    search[0].bm25_length = end
    words = copy_tokens(buffer, count)
    previous_stop: isize = -1  # of the last word that may form a bigram with the next
    previous_length: isize = 0
    for k in range(count):
        word = words[k]
        if word.flags & CONTROL:
            output[0] = word
            output += 1
        elif is_function_word(buffer, word):
            for i in range(word.start, word.stop):
                output = append_token(output, i, i + 1)
        else:
            length: isize = word.stop - word.start
            starts_unspaced = is_unspaced(classes[word.start])
            has_bigram: bint = (previous_stop == word.start) & (min(length, previous_length) == 1)
            append_token(output, word.start - 1, word.start + 1)
            output += has_bigram & starts_unspaced & is_unspaced(classes[word.start - 1])
            if (length <= 2) & starts_unspaced & is_unspaced(classes[word.stop - 1]):
                output = append_short_word_tokens(word, output)
            else:
                output = append_word_tokens(buffer, word, output)
            previous_stop, previous_length = word.stop, length
    count = output - buffer[0].tokens
    fold_by_word_table(buffer, count, next_entry_starts)
    return count
