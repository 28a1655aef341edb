from hmmtools.decoder.types cimport Token
from hmmtools.native.types cimport isize, u32p
from hmmtools.tagging.ner_types cimport NerColumn, NerModel
from hmmtools.tagging.pos_types cimport PosColumn

cdef void decode_entity_labels(
    NerModel* namer, NerColumn* spots, PosColumn* places, u32p points, Token* words, isize count
) noexcept nogil
