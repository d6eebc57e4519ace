/* The implementation of string_keys.h, included once for each instruction set. */
#if FC_LANE_COUNT >= 8
#define FC_KEY_PRIMITIVE(name) fc_##name##_256
#else
#define FC_KEY_PRIMITIVE(name) fc_##name
#endif

FC_KERNEL void FC(build_keys)(const uint8_t *text, const uint32_t *spans, int64_t count,
                              const uint32_t *slots, int shift, fc_key *keys, uint64_t *hashes) {
    FC_UNROLL_4 for (int64_t i = 0; i < count; i++) {
        int64_t start = spans[2 * i], negated_length = start - spans[2 * i + 1];
        if (negated_length < -FC_MAX_INLINE_BYTES - 1) negated_length = -FC_MAX_INLINE_BYTES - 1;
        const int8_t *pattern = fc_key_patterns + FC_KEY_BYTES + negated_length;
        FC_KEY_PRIMITIVE(fill_pattern)(text + start, pattern, keys + i);
        hashes[i] = FC_KEY_PRIMITIVE(hash_key)(keys + i);
        fc_prefetch(slots + (hashes[i] >> shift));
    }
}

FC_KERNEL void FC(confirm_entries)(const fc_key *stored, const fc_key *keys, int64_t count,
                                   int32_t *entries) {
    FC_UNROLL_4 for (int64_t i = 0; i < count; i++) {
        uint32_t entry = (uint32_t)entries[i];
        int differs = FC_KEY_PRIMITIVE(keys_differ)(stored + entry, keys + i);
        entries[i] = (int32_t)(entry - 1) | -differs;
    }
}

#undef FC_KEY_PRIMITIVE
