"""Detects whether this processor can run the AVX2 builds of the compiled modules."""

from cython.cimports.hmmtools.native.types import has_avx2

HAS_AVX2 = bool(has_avx2())
