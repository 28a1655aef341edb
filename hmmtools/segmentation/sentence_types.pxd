# The character flags and the state of _sentence_splitter.py.

from hmmtools.native.types cimport isize, u32p, u8p

cdef extern from *:
    u32p copy_code_points "PyUnicode_AsUCS4"(
        object source, u32p output, isize capacity, bint append_null
    ) except NULL

cdef enum:
    PAIR_ID_MASK = 15  # the bits that identify a pair of quotes or brackets
    OPENER = 1 << 4
    CLOSER = 1 << 5
    QUOTE_OPENER = 1 << 6
    TITLE_OPENER = 1 << 7
    TERMINATOR = 1 << 8
    ELLIPSIS_PART = 1 << 9
    PERIOD = 1 << 10
    CLAUSE_SEPARATOR = 1 << 11
    SPEECH_INTRODUCER = 1 << 12
    URL_INITIAL = 1 << 13  # the first character of :// or www.
    LINE_BREAK = 1 << 14

    # Characters between two delimiters. More probably mean an unclosed opener and a stray closer.
    MAX_PHRASE_LENGTH = 100
    MATCHED_CLOSER = 255
    SCANNER_PADDING = 4  # zeros before and after the text

cdef struct SentenceScanner:
    u32p text
    u8p pair_marks  # by index: MATCHED_CLOSER, or from an opener the distance to a near closer
    isize line_end
    isize sentence_start
    isize bracket_end  # of the last phrase in brackets that has opened
    isize quote_end  # of the last phrase in quotes that has opened
