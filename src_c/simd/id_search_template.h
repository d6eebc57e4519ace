/* The implementation of id_search.h, included once for each instruction set. */

/* The compiler vectorises the innermost loop. IDs in a file may be unaligned. */
#define FC_SKIP_LOOP(id_t) { \
    const id_t max_id = (id_t)-1; \
    const id_t range = (id_t)((high < max_id ? high : max_id) - low); \
    for (; start + FC_SEARCH_BLOCK_IDS <= count; start += FC_SEARCH_BLOCK_IDS) { \
        const char *block = (const char *)ids + start * sizeof(id_t); \
        for (size_t byte = 0; byte < FC_SEARCH_BLOCK_IDS * sizeof(id_t); byte += 64) \
            fc_prefetch(block + byte + FC_SEARCH_PREFETCH_BYTES); \
        id_t is_found = 0; \
        for (int i = 0; i < FC_SEARCH_BLOCK_IDS; i++) { \
            id_t id; \
            memcpy(&id, block + i * sizeof id, sizeof id); \
            is_found |= -(id_t)((id_t)(id - (id_t)low) <= range) | -(id_t)(id == (id_t)eos); \
        } \
        if (is_found) break; \
    } \
}

FC_KERNEL int64_t FC(skip_ids)(const void *ids, int id_width, int64_t count, uint32_t low,
                               uint32_t high, uint32_t eos) {
    int64_t start = 0;
    if (id_width == 1) FC_SKIP_LOOP(uint8_t)
    else if (id_width == 2) FC_SKIP_LOOP(uint16_t)
    else if (id_width == 4) FC_SKIP_LOOP(uint32_t)
    else FC_SKIP_LOOP(uint64_t)
    return start;
}
