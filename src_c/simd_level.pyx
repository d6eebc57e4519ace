"""Reports the instruction set that the kernels use."""

cdef extern from "simd/dispatch.h" nogil:
    int fc_get_simd_level()
    const char* fc_get_simd_name(int level)


def get_level_name():
    return fc_get_simd_name(fc_get_simd_level()).decode("ascii")
