"""Assigns POS tags to the tokens: the tag from the user's lists if any, or else the tagger's.

Named entities are found from the tagger's own tags, so the user's tags cannot change them.
"""

from cython import address, bint, cfunc, declare, exceptval, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import SEARCH_TOKEN, STARTS_WORD, Token
from cython.cimports.hmmtools.model.pos_layout import NO_TAG
from cython.cimports.hmmtools.native.types import isize, u32p
from cython.cimports.hmmtools.segmentation._entity_merging import label_entities, merge_entities
from cython.cimports.hmmtools.segmentation._tokens import list_tokens
from cython.cimports.hmmtools.segmentation._trie import get_entry_tag
from cython.cimports.hmmtools.segmentation.tagging_types import TaggingState
from cython.cimports.hmmtools.segmentation.types import (
    KEEP_TERMS_WHOLE, MERGE_ENTITIES, DecodeBuffer,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._pos_viterbi import decode_pos_tags, reset_pos_decoder
from cython.cimports.hmmtools.tagging.ner_types import ENDS_SENTENCE, OUTSIDE

MAX_DEFERRED_TOKENS = declare(isize, 500)  # that a long line may leave to the next buffer


@cfunc
@nogil
@exceptval(check=False)
def clear_tags(state: pointer[TaggingState], tokens: pointer[Token], count: isize) -> void:
    """Reset the tags; only a token that started in an earlier buffer keeps its tag."""
    for k in range(count):
        tokens[k].tag = NO_TAG
    if count and not tokens[0].flags & STARTS_WORD:
        tokens[0].tag = state[0].continued_tag


@cfunc
@nogil
@exceptval(check=False)
def tag_tokens(
    buffer: pointer[DecodeBuffer],
    code_points: u32p,
    tokens: pointer[Token],
    count: isize,
    final_count: isize,
) -> void:
    """Tag `count` tokens, continuing the previous call; those past `final_count` are lookahead."""
    trie, tagger = address(buffer[0].config[0].entries), buffer[0].tagger
    state = address(buffer[0].tagging)
    clear_tags(state, tokens, count)
    if trie[0].tags:
        for k in range(count):
            start, length = tokens[k].start, tokens[k].stop - tokens[k].start
            user_tag = get_entry_tag(trie, code_points + start, length)
            tokens[k].tag = tokens[k].tag or tagger.user_tag_ids[user_tag]
    decoder = address(state[0].pos_decoder)
    decode_pos_tags(tagger.pos_model, decoder, code_points, tokens, count, final_count)


@cfunc
@nogil
@exceptval(check=False)
def tag_and_label_entities(buffer: pointer[DecodeBuffer], count: isize, final_count: isize) -> void:
    """Tag the first `count` tokens and, with MERGE_ENTITIES, set their entity labels."""
    code_points, tokens = buffer[0].text.code_points, buffer[0].tokens
    if buffer[0].output_flags & MERGE_ENTITIES:
        state, model = address(buffer[0].tagging), buffer[0].tagger.pos_model
        decoder = state[0].pos_decoder
        decoder.previous_tag = decoder.before_without_user_tags
        clear_tags(state, tokens, count)
        decode_pos_tags(model, address(decoder), code_points, tokens, count, final_count)
        state[0].pos_decoder.before_without_user_tags = decoder.previous_tag
        label_entities(buffer, count)
        if not buffer[0].config[0].entries.tags:  # a second pass would give the same tags
            return
    tag_tokens(buffer, code_points, tokens, count, final_count)


@cfunc
@nogil
@exceptval(check=False)
def count_safe_tokens(buffer: pointer[DecodeBuffer], count: isize) -> isize:
    """Return how many of a long line's tokens can be final without splitting an entity or term.

    Entities are decoded anew in each buffer, so the end of a sentence is best. The next best is
    just before a token outside any entity, since the token after that then keeps its left neighbor.
    """
    merges_entities: bint = buffer[0].output_flags & MERGE_ENTITIES
    columns = buffer[0].tagging.ner_columns
    fallback: isize = 0
    for length in range(count, max(count - MAX_DEFERRED_TOKENS, 0), -1):
        tag = buffer[0].tokens[length - 1].tag
        if buffer[0].output_flags & KEEP_TERMS_WHOLE and buffer[0].tagger.coarse_tags[tag]:
            continue
        if not merges_entities or columns[length - 1].constraint == ENDS_SENTENCE:
            return length
        if not fallback and columns[length - 1].label == OUTSIDE:
            fallback = length - 1
    return fallback or count


@cfunc
@nogil
@exceptval(check=False)
def tag_buffer(buffer: pointer[DecodeBuffer], count: isize, decoded_end: isize) -> isize:
    """Tag the `count` final tokens, with those up to `decoded_end` as lookahead.

    The last tokens may be deferred to the next buffer, and entities may be merged. Return the new
    token count.
    """
    text, tokens, state = address(buffer[0].text), buffer[0].tokens, address(buffer[0].tagging)
    saved_decoder = state[0].pos_decoder
    total_count, flags = count, buffer[0].output_flags
    if buffer[0].end < decoded_end and text[0].boundaries[buffer[0].end]:
        total_count += list_tokens(text, buffer[0].end, decoded_end, True, tokens + count)
    tag_and_label_entities(buffer, total_count, count)
    if (
        total_count > count
        and flags & (KEEP_TERMS_WHOLE | MERGE_ENTITIES)
        and (safe_count := count_safe_tokens(buffer, count)) < count
    ):
        count, buffer[0].end = safe_count, tokens[safe_count - 1].stop
        state[0].pos_decoder = saved_decoder
        tag_and_label_entities(buffer, total_count, count)
    if count:
        state[0].continued_tag = tokens[count - 1].tag
    return merge_entities(buffer, count) if flags & MERGE_ENTITIES else count


@cfunc
@nogil
@exceptval(check=False)
def tag_search_tokens(buffer: pointer[DecodeBuffer], count: isize) -> void:
    """Tag each search token without context, as a query would be tagged."""
    saved_decoder, tokens = buffer[0].tagging.pos_decoder, buffer[0].tokens
    for k in range(count):
        if tokens[k].flags & SEARCH_TOKEN:
            reset_pos_decoder(address(buffer[0].tagging.pos_decoder))
            tag_tokens(buffer, buffer[0].text.code_points, tokens + k, 1, 0)
    buffer[0].tagging.pos_decoder = saved_decoder
