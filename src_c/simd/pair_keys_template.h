/* The implementation of pair_keys.h, included once for each instruction set. */

/* The compiler vectorises this loop. */
#define FC_PACK_LOOP(code_t) \
    for (int64_t i = 0; i < count; i++) { \
        uint32_t row = ((const code_t *)w1)[i], context = ((const code_t *)w2)[i]; \
        keys[i] = (row - first_row) << shift | context | (0u - (context >= code_count)); \
    }

FC_KERNEL void FC(pack_keys)(const void *w1, const void *w2, int width, int64_t count,
                             uint32_t first_row, int shift, uint32_t code_count,
                             uint32_t *__restrict keys) {
    if (width == 2) { FC_PACK_LOOP(uint16_t) }
    else { FC_PACK_LOOP(uint32_t) }
}

FC_KERNEL void FC(unpack_keys)(int32_t *__restrict w1, int32_t *__restrict w2, int64_t count,
                               uint32_t first_row, int shift) {
    uint32_t mask = (1u << shift) - 1;
    for (int64_t i = 0; i < count; i++) {
        uint32_t key = (uint32_t)w2[i];
        w1[i] = (int32_t)(first_row + (key >> shift));
        w2[i] = (int32_t)(key & mask);
    }
}

FC_KERNEL int64_t FC(split_keys)(uint32_t *keys, int64_t count, uint32_t pivot,
                                 uint32_t *upper_keys) {
    const FC_VECTOR pivots = FC(broadcast)(pivot);
    int64_t i = 0, lower_count = 0;
    for (; i + FC_LANE_COUNT <= count; i += FC_LANE_COUNT) {
        FC_VECTOR v = FC(load)(keys + i);
        unsigned is_lower = FC(compare_less)(v, pivots);
        FC(store)(upper_keys + i - lower_count, FC(compress)(v, is_lower ^ FC_ALL_LANES));
        lower_count += FC(append_lanes)(keys + lower_count, v, is_lower);
    }
    FC_VECTOR tail = FC(load)(keys + i);
    unsigned is_valid = (1u << (count - i)) - 1, is_lower = FC(compare_less)(tail, pivots);
    FC(store)(upper_keys + i - lower_count, FC(compress)(tail, is_valid & ~is_lower));
    return lower_count + FC(append_lanes)(keys + lower_count, tail, is_valid & is_lower);
}

FC_KERNEL int64_t FC(select_keys)(const uint16_t *w1, const uint16_t *w2, int64_t count,
                                  uint32_t low, uint32_t high, uint32_t code_count,
                                  uint32_t *keys) {
    const FC_VECTOR lows = FC(broadcast)(low), row_counts = FC(broadcast)(high - low);
    int64_t i = 0, key_count = 0;
    FC_UNROLL_4 for (; i + FC_LANE_COUNT <= count; i += FC_LANE_COUNT) {
        FC_VECTOR rows = FC(load_uint16)(w1 + i), contexts = FC(load_uint16)(w2 + i);
        unsigned is_kept = FC(compare_less)(FC(subtract)(rows, lows), row_counts)
            & FC(compare_less)(contexts, FC(broadcast)(code_count));
        FC_VECTOR v = FC(bitwise_or)(FC(shift_left_16)(rows), contexts);
        key_count += FC(append_lanes)(keys + key_count, v, is_kept);
    }
    if (FC_LANE_COUNT == 1) return key_count;
    return key_count + fc_select_keys_scalar(w1 + i, w2 + i, count - i, low, high, code_count,
                                             keys + key_count);
}
