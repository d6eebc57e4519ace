"""Asks Linux to back a buffer with huge pages, which take a fraction of the time to fault in."""
from libc.stdint cimport uint8_t


cdef extern from *:
    """
    #if defined(__linux__)
    #include <sys/mman.h>
    #endif
    #if defined(MADV_HUGEPAGE)
    #define fc_advise_huge_pages(address, length) ((void)madvise(address, length, MADV_HUGEPAGE))
    #else
    #define fc_advise_huge_pages(address, length) ((void)0)
    #endif
    """
    void fc_advise_huge_pages(void* address, size_t length)

cdef size_t HUGE_PAGE_BYTES = 1 << 21


def request_huge_pages(uint8_t[::1] buffer):
    """Advise the whole huge pages within `buffer`. Where that is unsupported, nothing happens."""
    if <size_t>buffer.shape[0] < HUGE_PAGE_BYTES:
        return
    cdef size_t address = <size_t>&buffer[0]
    cdef size_t start = address + -address % HUGE_PAGE_BYTES
    cdef size_t length = (address + buffer.shape[0] - start) // HUGE_PAGE_BYTES * HUGE_PAGE_BYTES
    fc_advise_huge_pages(<void*>start, length)
