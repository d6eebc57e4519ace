/* A bitonic sorting network in vector registers. No branch depends on the keys. */
#pragma once
#include "dispatch.h"

#define FC_SORT_BLOCK_VECTORS 8 /* sorted at once, in registers */

#define FC_TEMPLATE "sort_template.h"
#include "instantiate.h"

/* Sorts `keys` in O(count log^2 count) time, and overwrites up to FC_PADDING elements after them.
 * At the scalar level it does nothing and returns 0. */
static inline int fc_network_sort(uint32_t *keys, int64_t count) {
    return FC_DISPATCH(network_sort, keys, count);
}
