/* Vector kernels on the fixed-size keys of short strings, for the interner.
 *
 * A key is the string followed by the bytes 1, 2, 3 and so on, so its last byte gives the length.
 */
#pragma once
#include "dispatch.h"

#define FC_KEY_BYTES 32
#define FC_MAX_INLINE_BYTES 30

typedef struct {
    uint64_t words[FC_KEY_BYTES / 8];
} fc_key;

/* The pattern for a length of n starts n bytes before the 1. A negative byte stands for text. */
static const int8_t fc_key_patterns[2 * FC_KEY_BYTES] = {
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12,
    13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
static const uint32_t fc_hash_seeds[8] = {0xA0761D65, 0x78BD642F, 0xE7037ED1, 0xA0B428DB,
                                          0x8EBC6AF1, 0x9C88C6E3, 0x589965CD, 0x75374CC3};

/* The primitives, in a form that the compiler vectorises for any processor. */

FC_INLINE void fc_fill_pattern(const uint8_t *text, const int8_t *pattern, fc_key *key) {
    uint8_t bytes[FC_KEY_BYTES];
    for (int i = 0; i < FC_KEY_BYTES; i++) {
        uint8_t is_text = (uint8_t)-(pattern[i] < 0);
        bytes[i] = (text[i] & is_text) | ((uint8_t)pattern[i] & ~is_text);
    }
    memcpy(key, bytes, FC_KEY_BYTES);
}

/* The NH hash, a sum of products of 32-bit words, with its entropy moved to the high bits. */
FC_INLINE uint64_t fc_hash_key(const fc_key *key) {
    uint32_t words[8];
    uint64_t sum = 0;
    memcpy(words, key, FC_KEY_BYTES);
    for (int i = 0; i < 8; i += 2)
        sum += (uint64_t)(words[i] + fc_hash_seeds[i]) * (words[i + 1] + fc_hash_seeds[i + 1]);
    return sum * FC_HASH_MULTIPLIER;
}

FC_INLINE int fc_keys_differ(const fc_key *left, const fc_key *right) {
    const uint64_t *a = left->words, *b = right->words;
    return ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3])) != 0;
}

/* The same with a key in one register. */
#ifdef FC_HAS_X86
FC_TARGET_avx2 FC_INLINE __m256i fc_load_key(const void *key) {
    return _mm256_loadu_si256((const __m256i *)key);
}

FC_TARGET_avx2 FC_INLINE void fc_fill_pattern_256(const uint8_t *text, const int8_t *pattern,
                                                  fc_key *key) {
    __m256i filler = fc_load_key(pattern);
    _mm256_storeu_si256((__m256i *)key, _mm256_blendv_epi8(filler, fc_load_key(text), filler));
}

FC_TARGET_avx2 FC_INLINE uint64_t fc_hash_key_256(const fc_key *key) {
    __m256i words = _mm256_add_epi32(fc_load_key(key), fc_load_key(fc_hash_seeds));
    __m256i products = _mm256_mul_epu32(words, _mm256_srli_epi64(words, 32));
    __m128i sums =
        _mm_add_epi64(_mm256_castsi256_si128(products), _mm256_extracti128_si256(products, 1));
    sums = _mm_add_epi64(sums, _mm_unpackhi_epi64(sums, sums));
    return (uint64_t)_mm_cvtsi128_si64(sums) * FC_HASH_MULTIPLIER;
}

FC_TARGET_avx2 FC_INLINE int fc_keys_differ_256(const fc_key *left, const fc_key *right) {
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(fc_load_key(left), fc_load_key(right))) != -1;
}
#endif

#define FC_TEMPLATE "string_keys_template.h"
#include "instantiate.h"

/* Writes the key and its hash for `count` strings, and prefetches slots[hash >> shift].
 *
 * String i lies between the offsets spans[2 * i] and spans[2 * i + 1] of `text`, and FC_KEY_BYTES
 * bytes are read from its start. One of more than FC_MAX_INLINE_BYTES gets a key that no shorter
 * string has. */
static inline void fc_build_keys(const uint8_t *text, const uint32_t *spans, int64_t count,
                                 const uint32_t *slots, int shift, fc_key *keys, uint64_t *hashes) {
    FC_DISPATCH(build_keys, text, spans, count, slots, shift, keys, hashes);
}

/* Replaces entries[i] by entries[i] - 1 if it indexes keys[i] in `stored`, and otherwise by -1. */
static inline void fc_confirm_entries(const fc_key *stored, const fc_key *keys, int64_t count,
                                      int32_t *entries) {
    FC_DISPATCH(confirm_entries, stored, keys, count, entries);
}
