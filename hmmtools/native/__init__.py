"""C types, SIMD vectors and memory buffers.

In every package, a module whose name starts with an underscore is compiled by Cython. A `.pxd`
file beside it declares the C functions that other compiled modules may call. Any other `.pxd` file
holds shared C types, constants and inline functions.
"""
