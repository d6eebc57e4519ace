/* Acquire loads and release stores, for tables that threads read without a lock. */
#ifndef FASTCOUNT_ATOMICS_H
#define FASTCOUNT_ATOMICS_H

#include <stdint.h>

#ifdef _MSC_VER
#include <windows.h>
#define fc_load_acquire(address) ((uint32_t)ReadAcquire((const volatile LONG *)(address)))
#define fc_store_release(address, value) WriteRelease((volatile LONG *)(address), (LONG)(value))
#define fc_load_pointer(address) ReadPointerAcquire((PVOID const volatile *)(address))
#define fc_store_pointer(address, value) WritePointerRelease((PVOID volatile *)(address), (value))
#else
#define fc_load_acquire(address) __atomic_load_n((address), __ATOMIC_ACQUIRE)
#define fc_store_release(address, value) __atomic_store_n((address), (value), __ATOMIC_RELEASE)
#define fc_load_pointer fc_load_acquire
#define fc_store_pointer fc_store_release
#endif

#endif
