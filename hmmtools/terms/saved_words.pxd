# Saves the words that can be part of a term, so that the second pass need not decode the text.
#
# The format is a sequence of 32-bit units. A word is a SavedWord followed by its code points, and a
# SavedWord of length 0 ends the words of one buffer. The words without a coarse tag are left out,
# since they separate terms exactly as whitespace does.

from hmmtools.decoder.types cimport TEXT_START, Token
from hmmtools.native.types cimport isize, u32p, u8
from hmmtools.terms.types cimport NO_COARSE_TAG, CandidateFinder, hash_span

cdef enum:
    FOLLOWS_GAP = 1
    IS_NEGATED = 2

cdef struct SavedWord:
    u8 length
    u8 coarse_tag
    u8 surprisal
    u8 flags

cdef inline u32p save_words(CandidateFinder* finder, u32p output) noexcept nogil:
    # Write the words of the buffer, in up to two units per character and one more; return the end.
    cdef Token* tokens = finder.buffer.tokens
    cdef isize i, k, previous_stop = TEXT_START
    cdef SavedWord* word
    for k in range(finder.buffer.token_count):
        if finder.coarse_tags[k]:
            word = <SavedWord*>output
            word.length = tokens[k].stop - tokens[k].start
            word.coarse_tag, word.surprisal = finder.coarse_tags[k], finder.surprisals[k]
            word.flags = FOLLOWS_GAP * (tokens[k].start != previous_stop)
            word.flags |= IS_NEGATED * finder.negations[k]
            for i in range(word.length):
                output[1 + i] = finder.buffer.text.source[tokens[k].start + i]
            output, previous_stop = output + 1 + word.length, tokens[k].stop
    (<SavedWord*>output).length = 0
    return output + 1

cdef inline u32p restore_words(CandidateFinder* finder, u32p cursor) noexcept nogil:
    # Fill the buffer and the annotations from the output of one `save_words`; return its end.
    cdef Token* tokens = finder.buffer.tokens
    cdef u32p source = finder.buffer.text.source
    cdef isize i, start, k = 0, stop = TEXT_START
    cdef SavedWord word = (<SavedWord*>cursor)[0]
    while word.length:
        start = stop + (word.flags & FOLLOWS_GAP)
        stop = start + word.length
        for i in range(word.length):
            source[start + i] = cursor[1 + i]
        tokens[k].start, tokens[k].stop = start, stop
        finder.hashes[k] = hash_span(0, finder.vocabulary.folds, source, start, stop)
        finder.coarse_tags[k], finder.surprisals[k] = word.coarse_tag, word.surprisal
        finder.negations[k] = word.flags & IS_NEGATED != 0
        cursor, k = cursor + 1 + word.length, k + 1
        word = (<SavedWord*>cursor)[0]
    finder.buffer.token_count, finder.coarse_tags[k] = k, NO_COARSE_TAG
    return cursor + 1
