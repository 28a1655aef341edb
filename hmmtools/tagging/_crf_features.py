"""The feature templates of the entity CRF; hmm-fit-ner(1) lists them.

A key is hashed to the offset of several consecutive rows: one for each position relative to the
character, or for each BMES position of the character in its word. Stored models depend on every
detail here, so a change needs a new FEATURE_VERSION in model/crf_tables.py.
"""

import cython
from cython import address, cast, cclass, cfunc, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.native.types import (
    HASH_MULTIPLIER, get_buffer_pointer, isize, u32, u32p, u64,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import PUNCTUATION
from cython.cimports.hmmtools.tagging._crf import allocate_array
from cython.cimports.hmmtools.tagging.crf_input_types import (
    CONTEXT_SIZE, ROWS_PER_KEY, Character, FeatureExtractor, WordKeys,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.crf_types import END, FEATURE_COUNT, GROUP_SIZE, get_row_size
from cython.cimports.libc.string import memset

from hmmtools.native.memory import allocate_zeros

# For Python modules.
CHARACTER_SIZE, CONTEXT_LENGTH = cython.sizeof(Character), CONTEXT_SIZE
FEATURES_PER_CHARACTER = FEATURE_COUNT


@cfunc
@inline
@nogil
@exceptval(check=False)
def extend_hash(state: u64, value: u64) -> u64:
    product: u64 = (state + value) * HASH_MULTIPLIER
    return product ^ product >> 32


@cfunc
@inline
@nogil
@exceptval(check=False)
def hash_key(key_range: u64, template: u64, first: u64, second: u32) -> u32:
    """Return the offset of the first row of a key, which is a template's number and two values."""
    hashed: u64 = (template << 56 | first << 32 | second) * HASH_MULTIPLIER
    return (hashed >> 32) * key_range >> 32 & ~cast(u64, GROUP_SIZE - 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def hash_words(
    key_range: u64, characters: pointer[Character], length: isize, words: pointer[WordKeys]
) -> void:
    """Fill `words`, with two zeroed ones before the first and after the last.

    A shape is the word's length and the types of its runs of characters, as in "Aa0".
    """
    memset(words - 2, 0, 2 * cython.sizeof(WordKeys))
    first_word = words
    text: u64 = 0
    shape: u64 = 0
    word_length: u64 = 0
    for index in range(length):  # with no branch at a word's end, which could not be predicted
        character = characters[index]
        is_same_type: u64 = character.character_type == characters[index - 1].character_type
        starts_run: u64 = (word_length == 0) | (1 - is_same_type)
        text, word_length = extend_hash(text, character.code_point), word_length + 1
        shape += starts_run * (shape * 130 + character.character_type + 1)
        shape_key = shape * 8 + min(word_length - 1, 7)
        words[0] = WordKeys(text, character.code_point, shape_key, 0, character.pos_tag)
        continues: u64 = character.word_position < END
        words += (1 - continues) & (character.pos_tag != 0)
        text, shape, word_length = text * continues, shape * continues, word_length * continues
    memset(words, 0, 2 * cython.sizeof(WordKeys))
    for word in range(words + 1 - first_word):
        keys = first_word + word
        keys[0].text = hash_key(key_range, 1, 0, keys[0].text)
        keys[0].last_character = hash_key(key_range, 2, 0, keys[0].last_character)
        keys[0].shape = hash_key(key_range, 3, 0, keys[0].shape)
        keys[0].pos_bigram = hash_key(key_range, 7, keys[-1].pos_tag, keys[0].pos_tag)


@cfunc
@inline
@nogil
@exceptval(check=False)
def update_bracket(bracket: u32, code_point: u32) -> u32:
    """Return the bracket or quotation mark that is open after folded punctuation, or 0."""
    if code_point in (ord("《"), ord("“"), ord("("), ord("【"), ord("「"), ord("[")):
        return code_point
    if code_point in (ord("》"), ord("”"), ord(")"), ord("】"), ord("」"), ord("]"), ord("。")):
        return 0
    return bracket


@cfunc
@nogil
@exceptval(check=False)
def extract_features(
    extractor: pointer[FeatureExtractor],
    characters: pointer[Character],
    length: isize,
    offsets: u32p,
) -> void:
    """Write FEATURE_COUNT offsets for each character."""
    key_range, row_size = extractor[0].key_range, extractor[0].row_size
    word: pointer[WordKeys] = extractor[0].words + 2
    hash_words(key_range, characters, length, word)
    whitespace = WordKeys(0, 0, 0, 0, 0)
    unigram_2 = unigram_1 = hash_key(key_range, 4, 0, 0)  # those of the two characters before
    unigram = hash_key(key_range, 4, 0, characters[0].code_point)
    next_unigram = hash_key(key_range, 4, 0, characters[1].code_point)
    bigram = hash_key(key_range, 5, 0, characters[0].code_point)
    bracket: u32 = 0
    entity_last: isize = -1  # the index of the last character of the base entity
    clause_end: isize = 0  # that of the next punctuation
    for index in range(length):
        before, own, after = characters + index - 1, characters + index, characters + index + 1
        row = offsets + FEATURE_COUNT * index
        shift: u32 = row_size * own[0].word_position  # selects one of four rows

        # The characters within two of this one, and its two bigrams.
        row[0], row[1] = unigram_2, unigram_1 + row_size
        row[2], row[3] = unigram + 4 * row_size + shift, next_unigram + 2 * row_size
        unigram_2, unigram_1, unigram = unigram_1, unigram, next_unigram
        next_unigram = hash_key(key_range, 4, 0, after[1].code_point)
        row[4], row[5] = next_unigram + 3 * row_size, bigram
        bigram = hash_key(key_range, 5, own[0].code_point, after[0].code_point)
        row[6] = bigram + row_size

        # Its word, and the two words on each side.
        own_word = word if own[0].pos_tag else address(whitespace)
        next_word = word + 1 if own[0].pos_tag else word
        row[7], row[8] = own_word[0].text + shift, own_word[0].last_character + shift
        row[9] = word[-1].text + 4 * row_size + shift
        row[10] = next_word[0].text + 8 * row_size + shift
        row[11] = next_word[0].last_character + 4 * row_size + shift
        row[12] = own_word[0].pos_bigram + shift
        row[13] = next_word[0].pos_bigram + 4 * row_size + shift
        row[14] = own_word[0].shape + shift
        row[15], row[16] = word[-2].text + 12 * row_size, next_word[1].text + 13 * row_size
        word += (own[0].word_position >= END) & (own[0].pos_tag != 0)
        types: u64 = before[0].character_type << 8 | own[0].character_type
        row[17] = hash_key(key_range, 6, types, after[0].character_type)

        # The base entity that it is in.
        label: u64 = own[0].base_label
        entity_last = max(entity_last, index)
        while label and characters[entity_last].base_label % GROUP_SIZE < END:
            if entity_last == length - 1:
                break
            entity_last += 1
        row[18] = hash_key(key_range, 9, 0, label) + shift
        row[19] = hash_key(key_range, 10, label, characters[entity_last].code_point * (label != 0))
        row[20] = hash_key(key_range, 11, before[0].base_label << 8 | label, after[0].base_label)

        # The bracket that it is in, and the last character of its clause.
        enclosing = bracket
        if own[0].character_type == PUNCTUATION:
            bracket = update_bracket(bracket, own[0].code_point)
        row[21] = hash_key(key_range, 12, 0, enclosing if bracket else 0)
        clause_end = max(clause_end, index)
        while clause_end < length and characters[clause_end].character_type != PUNCTUATION:
            clause_end += 1
        distance: u64 = min(clause_end - index, 2)
        row[22] = hash_key(key_range, 13, distance, characters[clause_end - 1].code_point)


@cfunc
def init_extractor(
    extractor: pointer[FeatureExtractor],
    type_count: isize,
    table_size: isize,
    max_length: isize,
    owned_buffers: list[object],
) -> void:
    """The table's end is reserved for the last key's rows, and for vector loads past them."""
    extractor[0].row_size = get_row_size(type_count)
    extractor[0].key_range = table_size - ROWS_PER_KEY * extractor[0].row_size - 16
    size = cython.sizeof(WordKeys) * (max_length + 4)
    extractor[0].words = cast(pointer[WordKeys], allocate_array(owned_buffers, size))


@cython.final
@cclass
class SequenceFeaturizer:
    """Gives the trainer the features of spooled sequences."""

    owned_buffers: list[object]
    extractor: FeatureExtractor
    offsets: memoryview

    def __init__(self, type_count: isize, table_size: isize, max_length: isize) -> None:
        self.owned_buffers, self.offsets = [], allocate_zeros(4 * FEATURE_COUNT * max_length)
        init_extractor(
            address(self.extractor), type_count, table_size, max_length, self.owned_buffers
        )

    def extract_offsets(self, sequence: bytes) -> memoryview:
        """Return the offsets for Characters with their context, valid until the next call."""
        length = len(sequence) // cython.sizeof(Character) - 2 * CONTEXT_SIZE
        characters = cast(pointer[Character], get_buffer_pointer(sequence)) + CONTEXT_SIZE
        offsets = cast(u32p, get_buffer_pointer(self.offsets))
        extract_features(address(self.extractor), characters, length, offsets)
        return self.offsets
