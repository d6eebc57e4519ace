/* Skips stored token IDs that cannot start a match, at the speed of memory. */
#pragma once
#include "dispatch.h"

#define FC_SEARCH_BLOCK_IDS 64
#define FC_SEARCH_PREFETCH_BYTES 4096

#define FC_TEMPLATE "id_search_template.h"
#include "instantiate.h"

/* Returns a number of leading IDs, of 1, 2, 4 or 8 bytes, none of which is in [low, high] or equals
 * `eos` (negative if there is none). It is the length of the whole blocks before the first one that
 * has such an ID. An argument that does not fit the type can only make it smaller. */
static inline int64_t fc_skip_ids(const void *ids, int id_width, int64_t count, uint32_t low,
                                  uint32_t high, int64_t eos) {
    return FC_DISPATCH(skip_ids, ids, id_width, count, low, high, eos < 0 ? low : (uint32_t)eos);
}
