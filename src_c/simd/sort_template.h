/* The implementation of sort.h, included once for each instruction set. */
#if FC_LANE_COUNT == 1

FC_KERNEL int FC(network_sort)(uint32_t *keys, int64_t count) {
    (void)keys, (void)count;
    return 0;
}

#else

/* Orders each lane i with lane i ^ pattern. The lane that has `bit` set takes the larger key. */
FC_PRIMITIVE FC_VECTOR FC(exchange_lanes)(FC_VECTOR v, int pattern, int bit) {
    FC_VECTOR other = FC(permute_xor)(v, pattern);
    return FC(blend)(FC(min)(v, other), FC(max)(v, other), bit);
}

/* Sorts each group of `group_size` lanes, which holds a bitonic sequence. */
FC_PRIMITIVE FC_VECTOR FC(sort_bitonic_lanes)(FC_VECTOR v, int group_size) {
    if (group_size > 8) v = FC(exchange_lanes)(v, 8, 8);
    if (group_size > 4) v = FC(exchange_lanes)(v, 4, 4);
    if (group_size > 2) v = FC(exchange_lanes)(v, 2, 2);
    if (group_size > 1) v = FC(exchange_lanes)(v, 1, 1);
    return v;
}

/* Merges adjacent sorted groups of `group_size` lanes. */
FC_PRIMITIVE FC_VECTOR FC(merge_lanes)(FC_VECTOR v, int group_size) {
    v = FC(exchange_lanes)(v, 2 * group_size - 1, group_size);
    return FC(sort_bitonic_lanes)(v, group_size);
}

FC_PRIMITIVE FC_VECTOR FC(sort_lanes)(FC_VECTOR v) {
    v = FC(merge_lanes)(FC(merge_lanes)(v, 1), 2);
    if (FC_LANE_COUNT > 4) v = FC(merge_lanes)(v, 4);
    if (FC_LANE_COUNT > 8) v = FC(merge_lanes)(v, 8);
    return v;
}

/* Orders the lanes of *low with those of *high, taken in reverse if `is_reversed`. */
FC_PRIMITIVE void FC(order_vectors)(FC_VECTOR *low, FC_VECTOR *high, int is_reversed) {
    FC_VECTOR a = *low, b = is_reversed ? FC(permute_xor)(*high, FC_LANE_COUNT - 1) : *high;
    *low = FC(min)(a, b);
    *high = FC(max)(a, b);
}

/* Orders each group of `group_size` vectors with the next group, or with its reversal. */
FC_PRIMITIVE void FC(order_groups)(FC_VECTOR *v, int vector_count, int group_size,
                                   int is_reversed) {
    int pattern = is_reversed ? 2 * group_size - 1 : group_size;
    FC_UNROLL for (int i = 0; i < vector_count; i++)
        if (!(i & group_size)) FC(order_vectors)(v + i, v + (i ^ pattern), is_reversed);
}

/* Sorts each group of `group_size` vectors, which holds a bitonic sequence. */
FC_PRIMITIVE void FC(sort_bitonic_groups)(FC_VECTOR *v, int vector_count, int group_size) {
    if (group_size > 4) FC(order_groups)(v, vector_count, 4, 0);
    if (group_size > 2) FC(order_groups)(v, vector_count, 2, 0);
    if (group_size > 1) FC(order_groups)(v, vector_count, 1, 0);
    FC_UNROLL for (int i = 0; i < vector_count; i++)
        v[i] = FC(sort_bitonic_lanes)(v[i], FC_LANE_COUNT);
}

/* Merges adjacent sorted groups of `group_size` vectors. */
FC_PRIMITIVE void FC(merge_groups)(FC_VECTOR *v, int vector_count, int group_size) {
    FC(order_groups)(v, vector_count, group_size, 1);
    FC(sort_bitonic_groups)(v, vector_count, group_size);
}

/* Replaces the lanes from index `valid_count`, which may be out of range, by the maximum key. */
FC_PRIMITIVE FC_VECTOR FC(pad_lanes)(FC_VECTOR v, int64_t valid_count) {
    static const uint32_t padding[32] = {[16 ... 31] = UINT32_MAX};
    int64_t clipped = valid_count < 0 ? 0 : valid_count > 16 ? 16 : valid_count;
    return FC(bitwise_or)(v, FC(load)(padding + 16 - clipped));
}

/* Sorts `vector_count` vectors of keys. Those from index `count` become the maximum key. */
FC_PRIMITIVE void FC(sort_block)(uint32_t *keys, int64_t count, int vector_count) {
    FC_VECTOR v[FC_SORT_BLOCK_VECTORS];
    FC_UNROLL for (int i = 0; i < vector_count; i++) {
        v[i] = FC(load)(keys + FC_LANE_COUNT * i);
        if (count < FC_LANE_COUNT * vector_count)
            v[i] = FC(pad_lanes)(v[i], count - FC_LANE_COUNT * i);
        v[i] = FC(sort_lanes)(v[i]);
    }
    if (vector_count > 1) FC(merge_groups)(v, vector_count, 1);
    if (vector_count > 2) FC(merge_groups)(v, vector_count, 2);
    if (vector_count > 4) FC(merge_groups)(v, vector_count, 4);
    FC_UNROLL for (int i = 0; i < vector_count; i++) FC(store)(keys + FC_LANE_COUNT * i, v[i]);
}

/* As order_groups, on vectors in memory. Vectors from `vector_count` count as maximum keys, so
 * their comparisons are omitted. */
FC_PRIMITIVE void FC(order_stored_groups)(uint32_t *keys, int64_t vector_count, int64_t group_size,
                                          int is_reversed) {
    int64_t pattern = is_reversed ? 2 * group_size - 1 : group_size;
    for (int64_t first = group_size; first < vector_count;
         first = (first + FC_SORT_BLOCK_VECTORS) | group_size) {
        uint32_t *high_keys = keys + FC_LANE_COUNT * first;
        uint32_t *low_keys = keys + FC_LANE_COUNT * (first ^ pattern);
        FC_UNROLL for (int i = 0; i < FC_SORT_BLOCK_VECTORS; i++) {
            int low_offset = FC_LANE_COUNT * (is_reversed ? -i : i);
            FC_VECTOR low = FC(load)(low_keys + low_offset);
            FC_VECTOR high = FC(load)(high_keys + FC_LANE_COUNT * i);
            FC(order_vectors)(&low, &high, is_reversed);
            FC(store)(low_keys + low_offset, low);
            FC(store)(high_keys + FC_LANE_COUNT * i, high);
        }
    }
}

FC_PRIMITIVE void FC(sort_bitonic_block)(uint32_t *keys) {
    FC_VECTOR v[FC_SORT_BLOCK_VECTORS];
    FC_UNROLL for (int i = 0; i < FC_SORT_BLOCK_VECTORS; i++)
        v[i] = FC(load)(keys + FC_LANE_COUNT * i);
    FC(sort_bitonic_groups)(v, FC_SORT_BLOCK_VECTORS, FC_SORT_BLOCK_VECTORS);
    FC_UNROLL for (int i = 0; i < FC_SORT_BLOCK_VECTORS; i++)
        FC(store)(keys + FC_LANE_COUNT * i, v[i]);
}

/* Sorts each block of keys, then merges sorted runs of doubling size. */
FC_PRIMITIVE void FC(sort_and_merge)(uint32_t *keys, int64_t count) {
    int64_t vector_count = 0;
    for (; FC_LANE_COUNT * vector_count < count; vector_count += FC_SORT_BLOCK_VECTORS) {
        int64_t start = FC_LANE_COUNT * vector_count;
        FC(sort_block)(keys + start, count - start, FC_SORT_BLOCK_VECTORS);
    }
    for (int64_t run_size = FC_SORT_BLOCK_VECTORS; run_size < vector_count; run_size *= 2) {
        FC(order_stored_groups)(keys, vector_count, run_size, 1);
        for (int64_t size = run_size / 2; size >= FC_SORT_BLOCK_VECTORS; size /= 2)
            FC(order_stored_groups)(keys, vector_count, size, 0);
        for (int64_t first = 0; first < vector_count; first += FC_SORT_BLOCK_VECTORS)
            FC(sort_bitonic_block)(keys + FC_LANE_COUNT * first);
    }
}

FC_KERNEL int FC(network_sort)(uint32_t *keys, int64_t count) {
    if (count <= FC_LANE_COUNT) FC(sort_block)(keys, count, 1);
    else if (count <= 2 * FC_LANE_COUNT) FC(sort_block)(keys, count, 2);
    else if (count <= 4 * FC_LANE_COUNT) FC(sort_block)(keys, count, 4);
    else FC(sort_and_merge)(keys, count);
    return 1;
}

#endif
