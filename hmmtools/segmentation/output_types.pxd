# The state of the output pass (_rendering.py).

from hmmtools.native.types cimport isize, u32p, u8p

cdef enum:
    WORDS_FORMAT = 0
    TAGS_FORMAT = 1
    JSON_FORMAT = 2

cdef struct OutputState:  # the part that belongs to a DecodeBuffer
    u32p text  # the characters to write: the source text, or `scratch_text`
    u32p scratch_text  # for folded tokens, and for rows with their whitespace masked

cdef struct WriterState:  # an output style, and the position of the output within its line
    int format
    u8p delimiter
    isize delimiter_size
    u32p fields  # the columns to segment, ascending and terminated by 0; null for whole lines
    isize next_field  # an index into `fields`
    u32p inner_lf_counts  # by row: the number of inner LFs that remain; null unless writing rows
    isize column  # 1-based
    bint is_copying  # whether the current column is copied, not segmented
    bint confidence
    u8p labels  # the concatenated text to write after a word with each tag, or null
    u32p label_starts  # by tag: an offset into `labels`
    bint starts_line
    bint after_word
    isize origin  # the buffer index of the first character of the line or field
    isize word_length  # of the current word, including its parts in earlier buffers
    isize copied_end  # the buffer index up to which the text has been written
    isize next_token  # the token at which to resume after the output was full, or 0
