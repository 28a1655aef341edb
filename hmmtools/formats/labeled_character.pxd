# The unit that a corpus is read in. It has the content of one line of hmm-pairs(5).

from hmmtools.native.types cimport isize, u32, u64, u8
from hmmtools.native.unicode cimport Field

cdef struct LabeledCharacter:
    u32 utf8  # the character's bytes; those after the first `size` are arbitrary
    isize size
    u8 label  # B, M, E or S
    Field pos_tag  # of its word; the size is 0 if there is none
    u64 count  # how many times its sentence is counted
    bint is_list_entry  # whether its sentence is one word from a word list
