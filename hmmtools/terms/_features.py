"""Accumulates the statistics of a term, and scores it as a keyword with a linear model."""

import cython
from cython import bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import Token
from cython.cimports.hmmtools.native.types import f64p, isize, u32, u64
from cython.cimports.hmmtools.terms.types import (
    ADJECTIVE, ADJECTIVE_ALONE, ADJECTIVE_FIRST, ATTESTED_NGRAM, COMMON_FIRST, COMMON_NATS,
    COMMON_WORD, CONSTANT_NEIGHBOR, FEATURE_COUNT, FOUR_WORDS, FREE_BEFORE, FREE_WORD, HAS_LATIN,
    HAS_PROPER_NOUN, IDIOM, LATIN, LOG_COUNT, LOG_FIRST_COUNT_RATIO, LOG_HIGH_COUNT, LOG_OFFSET,
    MAX_TERM_LENGTH, MODIFIER, NEGATION, NOUN, ONE_CHARACTER, OVER_SIX_CHARACTERS, PERSON,
    PROPER_NOUN, PROPER_NOUN_ALONE, REPEATED_LONG_NGRAM, REPEATED_NGRAM, SHORT_FIRST, SHORT_LAST,
    SURPRISAL_SCALE, THREE_CHARACTERS, THREE_WORDS, TWO_CHARACTERS, TWO_WORDS, UNATTESTED_NGRAM,
    VERB, VERB_ALONE, VERB_FIRST, VERB_INSIDE, VERB_LAST, Candidate, CandidateFinder, Features,
    Term,
)  # fmt: skip
from cython.cimports.hmmtools.terms.vocabulary_table import is_attested
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memcpy

MAX_OFFSET = declare(isize, 200)  # characters; the feature LOG_OFFSET is constant beyond it


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_binary_features(
    finder: pointer[CandidateFinder], tokens: pointer[Token], ngram: Candidate
) -> u32:
    first, last, coarse_tags = tokens[ngram.first], tokens[ngram.last], finder[0].coarse_tags
    length: isize = last.stop - first.start
    bits: u32 = (length <= 2) << TWO_CHARACTERS | (length == 3) << THREE_CHARACTERS
    bits |= (length > 6) << OVER_SIX_CHARACTERS | (length == 1) << ONE_CHARACTER
    for k in range(ngram.first, ngram.last + 1):
        bits |= (coarse_tags[k] in (PROPER_NOUN, PERSON)) << HAS_PROPER_NOUN
        bits |= (coarse_tags[k] == LATIN) << HAS_LATIN
        bits |= (coarse_tags[k] == VERB and ngram.first < k < ngram.last) << VERB_INSIDE
    is_verb: bint = coarse_tags[ngram.first] in (VERB, IDIOM)
    is_adjective: bint = coarse_tags[ngram.first] == ADJECTIVE
    if ngram.first == ngram.last:
        bits |= is_verb << VERB_ALONE | is_adjective << ADJECTIVE_ALONE
        return bits | (coarse_tags[ngram.first] in (PROPER_NOUN, PERSON)) << PROPER_NOUN_ALONE
    bits |= 1 << TWO_WORDS + ngram.last - ngram.first - 1  # or THREE_WORDS, or FOUR_WORDS
    bits |= is_attested(finder[0].vocabulary, ngram.hash) << ATTESTED_NGRAM
    bits |= (first.stop - first.start == 1) << SHORT_FIRST
    bits |= (last.stop - last.start == 1) << SHORT_LAST
    bits |= is_verb << VERB_FIRST | is_adjective << ADJECTIVE_FIRST
    return bits | (coarse_tags[ngram.last] == VERB) << VERB_LAST


@cfunc
@nogil
@exceptval(check=False)
def initialize_term(
    term: pointer[Term], finder: pointer[CandidateFinder], ngram: Candidate
) -> void:
    """Set the surface form, the binary features and the edge words from this occurrence."""
    buffer = finder[0].buffer
    start = buffer[0].tokens[ngram.first].start
    size: isize = min(buffer[0].tokens[ngram.last].stop - start, MAX_TERM_LENGTH - ngram.is_negated)
    term[0].surface[0], term[0].length = NEGATION, ngram.is_negated + size
    memcpy(term[0].surface + ngram.is_negated, buffer[0].text.source + start, 4 * size)
    term[0].binary_features = compute_binary_features(finder, buffer[0].tokens, ngram)
    for side in range(2):
        k = ngram.last if side else ngram.first
        term[0].edge_surprisals[side] = finder[0].surprisals[k]
        term[0].edge_hashes[side] = finder[0].hashes[k]


@cfunc
@nogil
@exceptval(check=False)
def record_occurrence(
    term: pointer[Term], finder: pointer[CandidateFinder], ngram: Candidate
) -> void:
    """Update the counts of `term`. A count of 0 means that its other statistics are stale."""
    tokens = finder[0].buffer[0].tokens
    for side in range(2):  # before and after
        neighbor: isize = ngram.last + 1 if side else ngram.first - 1
        left: isize = neighbor - side  # the first of the two adjacent tokens
        extends: bint = finder[0].coarse_tags[neighbor] in (NOUN, PROPER_NOUN, LATIN, MODIFIER)
        extends |= not side and finder[0].coarse_tags[neighbor] == ADJECTIVE
        extends = extends and tokens[left].stop == tokens[left + 1].start
        neighbor_hash = finder[0].hashes[neighbor] if extends else 0
        is_same: bint = not term[0].count or term[0].constant_neighbor_hashes[side] == neighbor_hash
        term[0].constant_neighbor_hashes[side] = neighbor_hash if is_same else 0
        free_count: u64 = term[0].free_edge_counts[side] if term[0].count else 0
        term[0].free_edge_counts[side] = free_count + (not extends)
    term[0].count += 1


@cfunc
@nogil
@exceptval(check=False)
def compute_features(term: pointer[Term], features: f64p) -> void:
    """Fill the FEATURE_COUNT values of `features`; types.pxd describes them."""
    count: float = term[0].count
    for bit in range(COMMON_FIRST):  # the binary features
        features[bit] = term[0].binary_features >> bit & 1
    for side in range(2):
        surprisal: float = term[0].edge_surprisals[side] / cast(cython.double, SURPRISAL_SCALE)
        features[COMMON_FIRST + side] = max(COMMON_NATS - surprisal, 0)
        features[FREE_BEFORE + side] = term[0].free_edge_counts[side] / count
        count_ratio: float = term[0].edge_counts[side] / count
        features[LOG_FIRST_COUNT_RATIO + side] = log(min(count_ratio, 8)) if count_ratio > 1 else 0
    features[LOG_COUNT] = log(count) if count > 1 else 0
    features[LOG_HIGH_COUNT] = log(count / 3) if count > 3 else 0
    is_ngram: float = features[TWO_WORDS] + features[THREE_WORDS] + features[FOUR_WORDS]
    features[COMMON_WORD] = 0 if is_ngram else features[COMMON_FIRST]
    features[REPEATED_NGRAM] = is_ngram if count > 1 else 0
    features[UNATTESTED_NGRAM] = 0 if count > 1 else is_ngram - features[ATTESTED_NGRAM]
    neighbor_hashes: u64 = term[0].constant_neighbor_hashes[0] | term[0].constant_neighbor_hashes[1]
    features[CONSTANT_NEIGHBOR] = count > 1 and neighbor_hashes != 0
    # An attested n-gram such as 污水治理 may still be a fragment of a longer term.
    features[ATTESTED_NGRAM] *= 1 - features[CONSTANT_NEIGHBOR]
    extra_words: float = features[THREE_WORDS] + 2 * features[FOUR_WORDS]
    features[REPEATED_LONG_NGRAM] = (
        extra_words * features[REPEATED_NGRAM] * (1 - features[CONSTANT_NEIGHBOR])
    )
    features[FREE_WORD] = 0 if is_ngram else features[FREE_BEFORE] * features[FREE_BEFORE + 1]
    features[LOG_OFFSET] = log(1 + min(term[0].offset, MAX_OFFSET))


@cfunc
@nogil
@exceptval(check=False)
def score_term(term: pointer[Term], weights: f64p) -> float:
    """Return the log-odds that `term` is a keyword, up to a constant."""
    features = declare(Features)
    compute_features(term, features.values)
    total: float = 0
    for i in range(FEATURE_COUNT):
        total += weights[i] * features.values[i]
    return total
