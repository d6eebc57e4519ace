/* The implementation of kernels.h, included once for each instruction set. */

/* The compiler vectorises this loop. IDs in a file may be unaligned. */
#define FC_CLAMP_LOOP(id_t, wide_t, code_t) \
    for (int64_t i = 0; i < count; i++) { \
        id_t id; \
        memcpy(&id, (const char *)ids + i * sizeof id, sizeof id); \
        wide_t code = id < (wide_t)limit ? id : (wide_t)limit; \
        ((code_t *)codes)[i] = (code_t)(has_eos & (id == (id_t)eos) ? (wide_t)(limit + 1) : code); \
    }
#define FC_CLAMP_IDS(id_t, min_16_bit_t, min_32_bit_t) \
    if (width == 2) { FC_CLAMP_LOOP(id_t, min_16_bit_t, uint16_t) } \
    else { FC_CLAMP_LOOP(id_t, min_32_bit_t, uint32_t) }

FC_KERNEL void FC(clamp_ids)(const void *__restrict ids, int id_width, int64_t count,
                             uint32_t limit, int64_t eos, void *__restrict codes, int width) {
    int has_eos = eos >= 0 && (id_width >= 4 || eos >> (8 * id_width) == 0);
    if (id_width == 1) { FC_CLAMP_IDS(uint8_t, uint16_t, uint32_t) }
    else if (id_width == 2) { FC_CLAMP_IDS(uint16_t, uint16_t, uint32_t) }
    else if (id_width == 4) { FC_CLAMP_IDS(uint32_t, uint32_t, uint32_t) }
    else { FC_CLAMP_IDS(uint64_t, uint64_t, uint64_t) }
}

/* Stores the lanes of `mask` consecutively, and returns their number. */
FC_PRIMITIVE int FC(append_lanes)(void *target, FC_VECTOR v, unsigned mask) {
    FC(store)(target, FC(compress)(v, mask));
    return FC(count_lanes)(mask);
}

/* Lane i is start + i. */
FC_PRIMITIVE FC_VECTOR FC(make_indices)(int64_t start) {
    return FC(add)(FC(get_lane_indices)(), FC(broadcast)((uint32_t)start));
}

/* Appends, for each lane of `lane_mask` whose code is in [low, high), its index or its key. */
FC_PRIMITIVE int FC(select_vector)(const void *codes, int width, int64_t start, unsigned lane_mask,
                                   uint32_t low, uint32_t high, const uint32_t *prefixes,
                                   FC_VECTOR *prefix, int is_index_output, uint32_t *output) {
    FC_VECTOR v = width == 2 ? FC(load_uint16)((const uint16_t *)codes + start)
                             : FC(load)((const uint32_t *)codes + start);
    unsigned in_range =
        FC(compare_less)(FC(subtract)(v, FC(broadcast)(low)), FC(broadcast)(high - low));
    if (prefixes) {
        FC_VECTOR local_max = FC(compute_prefix_max)(FC(load)(prefixes + start));
        v = FC(bitwise_or)(v, FC(max)(local_max, *prefix));
        *prefix = FC(max)(*prefix, FC(broadcast_last_lane)(local_max));
    }
    if (is_index_output) v = FC(make_indices)(start);
    return FC(append_lanes)(output, v, in_range & lane_mask);
}

/* `count` is at least FC_LANE_COUNT. The last vector overlaps the previous one, so that no read
 * goes past the codes. */
FC_PRIMITIVE int64_t FC(select_codes)(const void *codes, int width, int64_t count, uint32_t low,
                                      uint32_t high, const uint32_t *prefixes,
                                      int is_index_output, uint32_t *output) {
    FC_VECTOR prefix = FC(broadcast)(0);
    int64_t start = 0, last_start = count - FC_LANE_COUNT, output_count = 0;
    for (; start < last_start; start += FC_LANE_COUNT)
        output_count += FC(select_vector)(codes, width, start, FC_ALL_LANES, low, high, prefixes,
                                          &prefix, is_index_output, output + output_count);
    unsigned unseen_lanes = FC_ALL_LANES << (start - last_start);
    return output_count + FC(select_vector)(codes, width, last_start, unseen_lanes, low, high,
                                            prefixes, &prefix, is_index_output,
                                            output + output_count);
}

FC_KERNEL int64_t FC(find_in_range)(const void *codes, int width, int64_t count, uint32_t low,
                                    uint32_t high, uint32_t *indices) {
    if (count < FC_LANE_COUNT)
        return count > 0 ? fc_find_in_range_scalar(codes, width, count, low, high, indices) : 0;
    return width == 2 ? FC(select_codes)(codes, 2, count, low, high, NULL, 1, indices)
                      : FC(select_codes)(codes, 4, count, low, high, NULL, 1, indices);
}

FC_KERNEL int64_t FC(filter_range)(const void *codes, int width, int64_t count, uint32_t low,
                                   uint32_t high, const uint32_t *prefixes, uint32_t *keys) {
    if (count <= 0) return 0;
    if (count < FC_LANE_COUNT)
        return fc_filter_range_scalar(codes, width, count, low, high, prefixes, keys);
    return width == 2 ? FC(select_codes)(codes, 2, count, low, high, prefixes, 0, keys)
                      : FC(select_codes)(codes, 4, count, low, high, prefixes, 0, keys);
}

FC_KERNEL int64_t FC(run_length_encode)(const uint32_t *sorted, int64_t count, int32_t *values,
                                        int64_t *counts) {
    int64_t run_count = 0;
    uint32_t previous_end = 0;
    for (int64_t i = 0; i < count; i += FC_LANE_COUNT) {
        FC_VECTOR v = FC(load)(sorted + i);
        unsigned is_last = FC(compare_not_equal)(v, FC(load)(sorted + i + 1));
        if (count - i <= FC_LANE_COUNT) {
            unsigned final_lane = 1u << (count - i - 1);
            is_last = (is_last & (final_lane - 1)) | final_lane;
        }
        FC_VECTOR ends = FC(compress)(FC(make_indices)(i + 1), is_last);
        FC_VECTOR starts = FC(shift_lanes_up)(ends, previous_end);
        FC(store_int64)(counts + run_count, FC(subtract)(ends, starts));
        run_count += FC(append_lanes)(values + run_count, v, is_last);
        /* A maximum, unlike a condition, compiles to code without a branch. */
        uint32_t last_end = ((uint32_t)i + FC(get_bit_length)(is_last)) & (0u - (is_last != 0));
        previous_end = last_end > previous_end ? last_end : previous_end;
    }
    return run_count;
}

FC_KERNEL int64_t FC(drain_table)(uint32_t *table, int64_t count, int32_t *indices,
                                  int64_t *counts) {
    const FC_VECTOR zero = FC(broadcast)(0);
    int64_t entry_count = 0;
    for (int64_t i = 0; i < count; i += FC_LANE_COUNT) {
        FC_VECTOR v = FC(load)(table + i);
        unsigned is_nonzero = FC(compare_not_equal)(v, zero);
        FC(store)(table + i, zero);
        FC(store_int64)(counts + entry_count, FC(compress)(v, is_nonzero));
        entry_count += FC(append_lanes)(indices + entry_count, FC(make_indices)(i), is_nonzero);
    }
    return entry_count;
}

/* Appends start + i for each set bit i of `bits`, and returns their number. */
FC_PRIMITIVE int FC(append_bit_indices)(uint32_t *target, uint64_t bits, int64_t start) {
    int index_count = 0;
    FC_UNROLL for (int i = 0; i < 64; i += FC_LANE_COUNT)
        index_count += FC(append_lanes)(target + index_count, FC(make_indices)(start + i),
                                        (unsigned)(bits >> i) & FC_ALL_LANES);
    return index_count;
}

/* As match_bytes, where only `count` bytes exist. The bits of the others are `padding_bit`. */
FC_PRIMITIVE uint64_t FC(match_block)(const uint8_t *text, int64_t count, const uint8_t *byte_set,
                                      int padding_bit) {
    if (count >= 64) return FC(match_bytes)(text, byte_set);
    uint8_t padded[64] = {0};
    memcpy(padded, text, (size_t)count);
    uint64_t matches = FC(match_bytes)(padded, byte_set), padding = UINT64_MAX << count;
    return padding_bit ? matches | padding : matches & ~padding;
}

FC_KERNEL int64_t FC(find_token_boundaries)(const uint8_t *text, int64_t count,
                                            const uint8_t *separators, uint32_t *offsets) {
    uint64_t carry = 0; /* 1 if the previous byte is in a token */
    int64_t offset_count = 0;
    for (int64_t i = 0; i <= count; i += 64) {
        uint64_t in_token = ~FC(match_block)(text + i, count - i, separators, 1);
        uint64_t boundaries = in_token ^ (in_token << 1 | carry);
        carry = in_token >> 63;
        offset_count += FC(append_bit_indices)(offsets + offset_count, boundaries, i);
    }
    return offset_count;
}

/* Up to four matches in 64 bytes take no unpredictable branch, which suits sparse ones. */
FC_KERNEL int64_t FC(find_bytes)(const uint8_t *text, int64_t count, const uint8_t *byte_set,
                                 uint32_t *offsets) {
    int64_t offset_count = 0;
    for (int64_t i = 0; i < count; i += 64) {
        uint64_t matches = FC(match_block)(text + i, count - i, byte_set, 0);
        do {
            FC_UNROLL for (int step = 0; step < 4; step++) {
                offsets[offset_count] = (uint32_t)i + fc_count_trailing_zeros(matches | 1ULL << 63);
                offset_count += matches != 0;
                matches &= matches - 1;
            }
        } while (matches);
    }
    return offset_count;
}
