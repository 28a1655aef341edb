# The types of the entries of word lists.

cdef enum:
    # Entry types, as bit flags.
    WORD_ENTRY = 1
    SPLIT_ENTRY = 2
    FORBIDDEN_ENTRY = 4
    STOP_ENTRY = 8

    MAX_ENTRY_LENGTH = 255  # characters
