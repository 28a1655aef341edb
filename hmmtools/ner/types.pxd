# The state of the pattern matcher, the binary output of an EntityWriter, and the input of a Masker.

from hmmtools.decoder.types cimport Token
from hmmtools.native.types cimport isize, u16, u16p, u32p, u8p

cdef enum:
    MAX_MATCH_LENGTH = 64  # characters after the first word of a match
    BEFORE_LENGTH = 2  # characters of context before a match
    EXCEPTION_RULE = 1  # the rule type `none`

    # What becomes of a name and a match that overlap. Under the first two, the longer is kept.
    MATCH_WINS_TIE = 0
    NAME_WINS_TIE = 1
    KEEP_BOTH = 2

cdef struct WordEdges:  # the symbols at a boundary; 0 if no word ends or starts there
    u16 end
    u16 start

cdef struct PatternMatcher:  # the state of one thread; pattern_tables.py describes the DFA
    u16p transitions  # null if no pattern type is selected
    isize symbol_count
    u8p rule_types
    u16p character_symbols
    u8p first_pairs
    WordEdges* edges_by_tag  # and after the last tag, those of a boundary that is not final
    isize tag_count  # the tag of a match is this plus its rule type
    u8p selected_tags
    int overlap_policy
    WordEdges* edges  # by index in the buffer
    Token* names  # scratch space
    Token* entities  # the result: the selected names and matches, and each LF
    isize entity_count
    isize search_start  # a match may end in the next buffer, whose search then starts there
    isize covered_end  # of the last entity of the previous buffer

cdef struct EntitySpan:
    isize start  # in code points
    isize end
    isize type_index  # in the list of selected types

cdef struct MaskingInput:  # see Masker.mask_ranges
    u8p data
    isize* ranges  # the start and the end of each, in bytes
    isize range_count
    u32p text
    isize length
    EntitySpan* entities
    EntitySpan* entities_end
