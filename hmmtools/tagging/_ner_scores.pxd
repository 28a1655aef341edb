from hmmtools.decoder.types cimport Token
from hmmtools.native.types cimport isize, u32p
from hmmtools.tagging.ner_types cimport NerColumn, NerModel
from hmmtools.tagging.pos_types cimport PosColumn

cdef void score_entity_labels(
    NerModel* model,
    NerColumn* columns,
    PosColumn* pos_columns,
    u32p code_points,
    Token* tokens,
    isize count
) noexcept nogil
