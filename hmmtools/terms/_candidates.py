"""Lists the word n-grams that may be terms, according to their parts of speech."""

from __future__ import annotations

from typing import Any

import cython
from cython import (
    address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void,
)  # fmt: skip
from cython.cimports.hmmtools.decoder.types import ENDS_WORD, STARTS_WORD, Token
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, prefetch, retain_buffer, scale_to_range, u16p, u32p, u64, u64p,
    u8, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import (
    DIGIT, IGNORABLE, KATAKANA, LETTER, NUMERAL, PLAIN,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation._pipeline import segment_next_chunk
from cython.cimports.hmmtools.segmentation.types import (
    BUFFER_LENGTH, LIST_TOKENS, PADDING, TAGGING, DecodeBuffer,
)  # fmt: skip
from cython.cimports.hmmtools.terms._negation import is_negated
from cython.cimports.hmmtools.terms.types import (
    ADJECTIVE, IDIOM, LATIN, MAX_TERM_LENGTH, MAX_TERM_WORDS, MODIFIER, NEGATION, NO_COARSE_TAG,
    NOUN, OOV_SURPRISAL, PERSON, PROPER_NOUN, SURPRISAL_SCALE, VERB, Candidate, CandidateFinder,
    Vocabulary, extend_hash, hash_span,
)  # fmt: skip
from cython.cimports.hmmtools.terms.vocabulary_table import get_surprisal, set_surprisal

from hmmtools.native.memory import allocate_zeros
from hmmtools.segmentation._workspace import Workspace

COARSE_TAGS = {
    "noun": NOUN, "name": PROPER_NOUN, "person": PERSON, "Latin": LATIN, "verb": VERB,
    "adjective": ADJECTIVE, "modifier": MODIFIER, "idiom": IDIOM,
}  # fmt: skip

# Surprisals, in quarters of a nat. Tuned by reading the keywords of reviews and speech.
MIN_CONTENT_SURPRISAL = declare(isize, 27)  # for a verb, a Latin word or a character in a term
MIN_LEADING_VERB_SURPRISAL = declare(isize, 36)  # for a verb to start a term: not 觉得 or 需要
NEGATION_SURPRISAL = declare(isize, 8)  # added by 不
NGRAM_DISCOUNT = declare(isize, 10)  # words co-occur more often than if they were independent


@cfunc
@inline
def wrap_vocabulary(table: object, size: isize, folds: object) -> Vocabulary:
    """Return a view of the `size` bytes of `table`. The caller keeps the buffers alive."""
    vocabulary = declare(Vocabulary)
    vocabulary.slots, vocabulary.slot_count = cast(u32p, get_buffer_pointer(table)), size // 4
    vocabulary.folds = cast(u32p, get_buffer_pointer(folds))
    return vocabulary


def insert_word(table: bytearray, folds: memoryview, word: str, nats: float | None) -> None:
    """Store a word's surprisal in a vocabulary table, for `vocabulary.pack_vocabulary`."""
    vocabulary, utf32 = wrap_vocabulary(table, len(table), folds), word.encode("utf-32-le")
    hash = hash_span(0, vocabulary.folds, cast(u32p, get_buffer_pointer(utf32)), 0, len(word))
    surprisal: u8 = OOV_SURPRISAL
    if nats is not None:
        surprisal = max(min(round(SURPRISAL_SCALE * nats), OOV_SURPRISAL - 1), 1)
    set_surprisal(vocabulary, hash, surprisal)


@cclass
class CandidateFinderOwner:
    """Owns a CandidateFinder struct and the buffers that it points to. Each thread has its own."""

    buffer = declare(bytearray, visibility="readonly")  # the struct
    workspace = declare(object, visibility="readonly")
    word_count = declare(u64, visibility="public")  # words read in the first pass over a text
    # If it is a bytearray, the first pass appends the words in the format of saved_words.pxd.
    saved_words = declare(object, visibility="public")
    owned_buffers: list[object]

    def __init__(
        self,
        workspace: Workspace,
        vocabulary: bytes,
        folds: memoryview,
        coarse_tags: bytes,
        has_tag_filter: bint,
        single_words: bint,
    ) -> None:
        """`coarse_tags` is indexed by tag id."""
        self.buffer, self.workspace = bytearray(cython.sizeof(CandidateFinder)), workspace
        self.owned_buffers = [vocabulary, folds]
        finder = cast(pointer[CandidateFinder], get_buffer_pointer(self.buffer))
        finder[0].buffer = cast(pointer[DecodeBuffer], get_buffer_pointer(workspace.buffer))
        finder[0].vocabulary = wrap_vocabulary(vocabulary, len(vocabulary), folds)
        finder[0].coarse_tags_by_tag = cast(u8p, retain_buffer(self.owned_buffers, coarse_tags))
        finder[0].has_tag_filter = has_tag_filter
        finder[0].max_words = 1 if single_words else MAX_TERM_WORDS
        finder[0].hashes = cast(u64p, self.retain(allocate_zeros(8 * BUFFER_LENGTH, False)))
        finder[0].surprisals = self.retain(allocate_zeros(BUFFER_LENGTH))
        finder[0].coarse_tags = self.retain(allocate_zeros(BUFFER_LENGTH + 2)) + 1
        size = MAX_TERM_WORDS * cython.sizeof(Candidate) * BUFFER_LENGTH
        finder[0].candidates = cast(pointer[Candidate], self.retain(allocate_zeros(size, False)))
        token_indices = allocate_zeros(2 * (BUFFER_LENGTH + PADDING))
        finder[0].token_indices = cast(u16p, self.retain(token_indices))
        finder[0].negations = self.retain(allocate_zeros(BUFFER_LENGTH))

    @cfunc
    def retain(self, memory: object) -> u8p:
        return cast(u8p, retain_buffer(self.owned_buffers, memory))


@cfunc
def configure_finder(owner: Any, output_flags: cython.int) -> pointer[CandidateFinder]:
    """Set the output flags of a CandidateFinderOwner's workspace, and return its struct.

    TAGGING includes entity recognition if the tagger has an NER model.
    """
    workspace = owner.workspace
    tagging_flags = workspace.get_tagging_flags() if output_flags & TAGGING else 0
    workspace.set_output_flags(LIST_TOKENS | output_flags | tagging_flags)
    return cast(pointer[CandidateFinder], get_buffer_pointer(owner.buffer))


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_wordlike(buffer: pointer[DecodeBuffer], token: Token) -> bint:
    """Reject punctuation, overlong words, laughter such as 哈哈哈 and amounts such as 10g."""
    word, length = buffer[0].text.source + token.start, token.stop - token.start
    if token.flags != STARTS_WORD | ENDS_WORD or length > MAX_TERM_LENGTH:
        return False
    symbol_table = buffer[0].config[0].symbol_table
    first_class, last_class = symbol_table[word[0]] >> 16, symbol_table[word[length - 1]] >> 16
    if first_class == DIGIT:  # 5G and 4S店 are words
        return length > 1 and ord("A") <= word[1] <= ord("Z") and last_class != IGNORABLE
    is_laughter: bint = length > 2 and word[0] == word[1] == word[length - 1] > 127
    starts_as_word: bint = first_class in (PLAIN, NUMERAL, LETTER, KATAKANA)
    return starts_as_word and last_class != IGNORABLE and not is_laughter


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_measure_word(buffer: pointer[DecodeBuffer], token: Token) -> bint:
    """Return whether `token` is one character after a number, as in 3床被子 and 二楼房间."""
    previous_class = buffer[0].config[0].symbol_table[buffer[0].text.source[token.start - 1]] >> 16
    return token.stop - token.start == 1 and previous_class in (DIGIT, NUMERAL)


@cfunc
@nogil
@exceptval(check=False)
def annotate_tokens(finder: pointer[CandidateFinder]) -> void:
    """Fill in the hash, surprisal, coarse tag and negation of each token in the buffer."""
    buffer, text = finder[0].buffer, address(finder[0].buffer[0].text)
    tokens, token_count, source = buffer[0].tokens, buffer[0].token_count, buffer[0].text.source
    vocabulary, hashes, coarse_tags = finder[0].vocabulary, finder[0].hashes, finder[0].coarse_tags
    for k in range(token_count):
        hashes[k] = hash_span(0, vocabulary.folds, source, tokens[k].start, tokens[k].stop)
        prefetch(vocabulary.slots + scale_to_range(hashes[k], vocabulary.slot_count))
    for k in range(token_count):
        coarse_tag = finder[0].coarse_tags_by_tag[tokens[k].tag]
        surprisal = get_surprisal(vocabulary, hashes[k])
        must_be_rare: bint = coarse_tag in (VERB, LATIN) or (
            coarse_tag != MODIFIER and tokens[k].stop - tokens[k].start == 1
        )
        is_too_common: bint = must_be_rare and surprisal < MIN_CONTENT_SURPRISAL
        is_low_content: bint = is_too_common or is_measure_word(buffer, tokens[k])
        is_low_content &= not finder[0].has_tag_filter
        finder[0].surprisals[k] = surprisal
        is_eligible: bint = coarse_tag and not is_low_content and is_wordlike(buffer, tokens[k])
        coarse_tags[k] = coarse_tag if is_eligible else NO_COARSE_TAG
        is_adjective: bint = coarse_tags[k] == ADJECTIVE
        finder[0].negations[k] = is_adjective and is_negated(text, tokens[k].start)
    coarse_tags[token_count] = NO_COARSE_TAG


@cfunc
@nogil
@exceptval(check=False)
def read_next_tokens(finder: pointer[CandidateFinder], cursor: pointer[u8p], end: u8p) -> bint:
    """Segment and annotate the next chunk of valid UTF-8. Return False if none is left."""
    no_constraints = cast(u8p, cython.NULL)
    if not segment_next_chunk(finder[0].buffer, cursor, end, address(no_constraints), False):
        return False
    annotate_tokens(finder)
    return True


@cfunc
@nogil
@exceptval(check=False)
def find_candidates(finder: pointer[CandidateFinder]) -> isize:
    """Fill `finder.candidates`, in the order of their first tokens, and return their number.

    They are the words with a coarse tag, and the n-grams of such words that end in a noun or in a
    verb that may be used as one. Each is stored first, and counted only if it qualifies.
    """
    buffer = finder[0].buffer
    tokens, source, coarse_tags = buffer[0].tokens, buffer[0].text.source, finder[0].coarse_tags
    folds = finder[0].vocabulary.folds
    count: isize = 0
    for first in range(buffer[0].token_count):
        first_tag = coarse_tags[first]
        is_common_verb: bint = (
            first_tag == VERB and finder[0].surprisals[first] < MIN_LEADING_VERB_SURPRISAL
        )
        if not first_tag or (is_common_verb and not finder[0].has_tag_filter):
            continue
        ngram = declare(Candidate)
        ngram.hash, ngram.first, ngram.last = finder[0].hashes[first], first, first
        ngram.surprisal = finder[0].surprisals[first]
        token = tokens[first]
        is_long: bint = token.stop - token.start > 1
        ngram.is_negated = finder[0].negations[first]
        if ngram.is_negated:
            ngram.hash = hash_span(extend_hash(0, NEGATION), folds, source, token.start, token.stop)
            ngram.surprisal = min(ngram.surprisal + NEGATION_SURPRISAL, OOV_SURPRISAL)
        finder[0].candidates[count] = ngram
        is_term: bint = first_tag != MODIFIER if is_long else first_tag == NOUN
        count += finder[0].has_tag_filter or is_term
        if ngram.is_negated or first_tag in (PERSON, IDIOM) or (first_tag == VERB and not is_long):
            continue
        for last in range(first + 1, first + finder[0].max_words):
            token, last_tag = tokens[last], coarse_tags[last]
            if last_tag in (NO_COARSE_TAG, PERSON, IDIOM) or token.start != tokens[last - 1].stop:
                break
            is_short_verb: bint = last_tag == VERB and token.stop - token.start == 1
            if token.stop - tokens[first].start > MAX_TERM_LENGTH or is_short_verb:
                break
            ngram.hash = hash_span(ngram.hash, folds, source, token.start, token.stop)
            surprisal: isize = ngram.surprisal + finder[0].surprisals[last] - NGRAM_DISCOUNT
            ngram.last, ngram.surprisal = last, min(max(surprisal, 1), OOV_SURPRISAL)
            finder[0].candidates[count] = ngram
            count += last_tag not in (ADJECTIVE, MODIFIER)
    return count
