/* Compares the kernels at the SIMD level in use with their scalar instances, on random input.
 *
 * It prints the level, and exits with status 1 at the first difference. Inputs are allocated at
 * their exact size, so that AddressSanitizer detects a read past their end.
 */
#include <stdio.h>

#include "simd/pair_keys.h"
#include "simd/sort.h"
#include "simd/string_keys.h"

#define MAX_COUNT 1100
#define CAPACITY (MAX_COUNT + 1 + FC_PADDING)

/* Index 0 holds the output at the level in use, and index 1 the scalar output. */
static uint32_t values[2][CAPACITY], tables[2][CAPACITY];
static int64_t counts[2][CAPACITY];

static uint32_t draw_random(uint64_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)((state >> 32) % limit);
}

static void require(int condition, const char *kernel, int64_t count) {
    if (!condition) {
        printf("%s differs on %ld elements\n", kernel, (long)count);
        exit(1);
    }
}

static void compare_outputs(const char *kernel, int64_t actual, int64_t expected, int has_counts) {
    require(actual == expected && !memcmp(values[0], values[1], 4 * actual), kernel, expected);
    require(!has_counts || !memcmp(counts[0], counts[1], 8 * actual), kernel, expected);
}

static int compare_keys(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void check_code_kernels(int64_t count, int width, uint64_t limit) {
    void *codes = malloc(count * width + 1);
    uint32_t *prefixes = malloc(count * 4 + 1);
    for (int64_t i = 0; i < count; i++) {
        uint32_t code = draw_random(limit);
        memcpy((char *)codes + i * width, &code, width);
        prefixes[i] = draw_random(5) ? 0 : (uint32_t)i << 20;
    }
    uint32_t high = draw_random(limit), low = draw_random((uint64_t)high + 1);
    compare_outputs("find_in_range", fc_find_in_range(codes, width, count, low, high, values[0]),
                    fc_find_in_range_scalar(codes, width, count, low, high, values[1]), 0);
    const uint32_t *optional = draw_random(2) ? prefixes : NULL;
    compare_outputs("filter_codes", fc_filter_codes(codes, width, count, high, optional, values[0]),
                    fc_filter_range_scalar(codes, width, count, 0, high, optional, values[1]), 0);
    compare_outputs("drop_code", fc_drop_code(codes, width, count, high, values[0]),
                    fc_filter_range_scalar(codes, width, count, high + 1, high, NULL, values[1]), 0);
    if (width == 2 && count > 0) {
        const uint16_t *w1 = codes, *w2 = w1 + 1;
        int64_t key_count = fc_select_keys(w1, w2, count - 1, low, high, high, values[0]);
        compare_outputs("select_keys", key_count,
                        fc_select_keys_scalar(w1, w2, count - 1, low, high, high, values[1]), 0);
    }
    fc_clamp_ids(codes, width, count, high, low, values[0], 4);
    fc_clamp_ids_scalar(codes, width, count, high, low, values[1], 4);
    compare_outputs("clamp_ids", count, count, 0);
    free(codes);
    free(prefixes);
}

static void check_counting_kernels(int64_t count, uint64_t limit) {
    int32_t *actual = (int32_t *)values[0], *expected = (int32_t *)values[1];
    for (int64_t i = 0; i < CAPACITY; i++) tables[0][i] = tables[1][i] = draw_random(limit);
    qsort(tables[1], count, 4, compare_keys);
    if (fc_network_sort(tables[0], count))
        require(!memcmp(tables[0], tables[1], 4 * count), "network_sort", count);
    compare_outputs("run_length_encode", fc_run_length_encode(tables[1], count, actual, counts[0]),
                    fc_run_length_encode_scalar(tables[1], count, expected, counts[1]), 1);
    for (int64_t i = 0; i < CAPACITY; i++)
        tables[0][i] = tables[1][i] = i < count && draw_random(2) ? draw_random(limit) : 0;
    compare_outputs("drain_table", fc_drain_table(tables[0], count, actual, counts[0]),
                    fc_drain_table_scalar(tables[1], count, expected, counts[1]), 1);
    require(!memcmp(tables[0], tables[1], sizeof tables[0]), "drain_table", count);
}

static void check_text_kernels(int64_t count) {
    uint8_t separators[16], *text = malloc(count + 1);
    for (int i = 0; i < 16; i++) separators[i] = (uint8_t)draw_random(256);
    for (int64_t i = 0; i < count; i++) text[i] = (uint8_t)draw_random(256);
    compare_outputs("find_token_boundaries",
                    fc_find_token_boundaries(text, count, separators, values[0]),
                    fc_find_token_boundaries_scalar(text, count, separators, values[1]), 0);
    compare_outputs("find_bytes", fc_find_bytes(text, count, separators, values[0]),
                    fc_find_bytes_scalar(text, count, separators, values[1]), 0);
    free(text);
}

static void check_key_kernels(int64_t count) {
    static fc_key keys[2][MAX_COUNT];
    static uint32_t spans[2 * MAX_COUNT];
    uint8_t *text = malloc(100 + FC_KEY_BYTES);
    for (int i = 0; i < 100 + FC_KEY_BYTES; i++) text[i] = (uint8_t)(draw_random(2) * 200);
    for (int64_t i = 0; i < count; i++) {
        spans[2 * i] = draw_random(101);
        spans[2 * i + 1] = spans[2 * i] + draw_random(40);
        values[0][i] = values[1][i] = draw_random(2) ? i : draw_random(count);
    }
    fc_build_keys(text, spans, count, tables[0], 63, keys[0], (uint64_t *)counts[0]);
    fc_build_keys_scalar(text, spans, count, tables[0], 63, keys[1], (uint64_t *)counts[1]);
    require(!memcmp(keys[0], keys[1], count * FC_KEY_BYTES), "build_keys", count);
    fc_confirm_entries(keys[0], keys[0], count, (int32_t *)values[0]);
    fc_confirm_entries_scalar(keys[0], keys[0], count, (int32_t *)values[1]);
    compare_outputs("confirm_entries", count, count, 1);
    free(text);
}

int main(void) {
    const uint64_t limits[] = {2, 40, 1 << 16, (uint64_t)1 << 32};
    for (int64_t count = 0; count <= MAX_COUNT; count++) {
        for (int i = 0; i < 4; i++) {
            if (limits[i] <= 1 << 16) check_code_kernels(count, 2, limits[i]);
            check_code_kernels(count, 4, limits[i]);
            check_counting_kernels(count, limits[i]);
        }
        check_text_kernels(count);
        check_key_kernels(count);
    }
    puts(fc_get_simd_name(fc_get_simd_level()));
    return 0;
}
