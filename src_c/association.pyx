# distutils:extra_compile_args=-fno-trapping-math -fno-math-errno -ffp-contract=off -fschedule-insns
"""The formulas of the association measures, and the loops that apply them.

Every formula is free of branches and library calls, so the compiler vectorizes its loop, and a
score has the same bits on every platform. The flags above permit that, and interleave the four
logarithms of apMI. Logarithms are base 2.
"""
from libc.math cimport INFINITY, M_LN2, M_SQRT2, fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from common cimport avx2_void, can_use_avx2, count_t, fc_prefetch

ctypedef fused total_t:
    int64_t
    double

cpdef enum Formula:
    PMI
    PPMI
    NPMI
    LOCAL_MI
    APMI
    LOG_LIKELIHOOD
    T_SCORE
    Z_SCORE
    CHI_SQUARED
    DICE
    LOG_DICE
    CONDITIONAL_PROBABILITY
    APMI_ONLY_W1
    APMI_ONLY_W2
    APMI_NEITHER

cdef enum:
    TILE_ENTRIES = 64  # small, so that hardware prefetching continues while a tile is scored

cdef extern from *:
    """
    #if defined(__GNUC__)
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline))
    #endif
    #define FC_TINY 1e-300
    #define FC_EXPONENT_MASK 0x7FF0000000000000ULL
    """
    const double TINY "FC_TINY"
    const uint64_t EXPONENT_MASK "FC_EXPONENT_MASK"


cdef struct Table:
    # A 2x2 contingency table: O, R, C and N.
    double count
    double w1_total
    double w2_total
    double total


cdef struct Tile:
    double counts[TILE_ENTRIES]
    double w1_totals[TILE_ENTRIES]
    double w2_totals[TILE_ENTRIES]
    double totals[TILE_ENTRIES]


ctypedef double (*formula_t)(Table) noexcept nogil


cdef inline uint64_t to_bits(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    return bits


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline double subtract_exponents(double left, double right) noexcept nogil:
    """Return k such that `left` is `right` * 2^k, without an integer-to-double conversion."""
    cdef double magic = 4503599627370496.0  # 2^52, whose low mantissa bits count in ones
    return (from_bits(to_bits(magic) | to_bits(left) >> 52)
            - from_bits(to_bits(magic) | to_bits(right) >> 52))


cdef inline double compute_log_ratio(double numerator, double denominator,
                                     double difference) noexcept nogil:
    """Return log2(numerator / denominator), which is finite even if either is 0.

    `difference` is numerator - denominator, which the caller may know more accurately. The
    denominator is scaled by 2^k to within a factor of sqrt(2) of the numerator, and the rest is
    2 atanh(s) with s = (a - b) / (a + b). Ratios near 1 keep their relative accuracy.
    """
    cdef double a = fabs(numerator) + TINY, unscaled = fabs(denominator) + TINY
    cdef double b = from_bits((to_bits(unscaled) & ~EXPONENT_MASK) | (to_bits(a) & EXPONENT_MASK))
    b = 2 * b if a > M_SQRT2 * b else b
    b = 0.5 * b if b > M_SQRT2 * a else b
    difference = difference if b == unscaled else a - b
    # In an empty cell of a weighted table, the rounding error in `difference` can exceed a + b.
    cdef double s = difference / max(a + b, fabs(difference))
    cdef double z = s * s
    cdef double z2 = z * z
    cdef double z4 = z2 * z2
    cdef double series = (
        ((1.0 / 3 + z * (1.0 / 5)) + z2 * (1.0 / 7 + z * (1.0 / 9)))
        + z4 * (((1.0 / 11 + z * (1.0 / 13)) + z2 * (1.0 / 15 + z * (1.0 / 17))) + z4 * (1.0 / 19)))
    return subtract_exponents(b, unscaled) + (s + s * z * series) * (2 / M_LN2)


cdef inline double divide_or_zero(double numerator, double denominator) noexcept nogil:
    cdef double quotient = numerator / denominator
    return 0.0 if numerator == 0 else quotient


cdef inline double compute_scaled_excess(Table t) noexcept nogil:
    """N (O - E), which has the same magnitude in all four cells."""
    return t.count * t.total - t.w1_total * t.w2_total


cdef inline double compute_both_term(Table t) noexcept nogil:
    """O log(O / E) in the cell (w1, w2). The next three functions give the other cells."""
    return t.count * compute_log_ratio(
        t.count * t.total, t.w1_total * t.w2_total, compute_scaled_excess(t))


cdef inline double compute_only_w1_term(Table t) noexcept nogil:
    cdef double observed = t.w1_total - t.count
    return observed * compute_log_ratio(
        observed * t.total, t.w1_total * (t.total - t.w2_total), -compute_scaled_excess(t))


cdef inline double compute_only_w2_term(Table t) noexcept nogil:
    return compute_only_w1_term(Table(t.count, t.w2_total, t.w1_total, t.total))


cdef inline double compute_neither_term(Table t) noexcept nogil:
    cdef double observed = t.total - (t.w1_total + t.w2_total) + t.count
    cdef double product = (t.total - t.w1_total) * (t.total - t.w2_total)
    return observed * compute_log_ratio(observed * t.total, product, compute_scaled_excess(t))


cdef inline double sum_cell_terms(Table t) noexcept nogil:
    # This order of additions gives the same bits when w1 and w2 are swapped.
    cdef double diagonal = compute_both_term(t) + compute_neither_term(t)
    return max(diagonal + (compute_only_w1_term(t) + compute_only_w2_term(t)), 0.0)


cdef inline double compute_pmi(Table t) noexcept nogil:
    cdef double pmi = compute_log_ratio(
        t.count * t.total, t.w1_total * t.w2_total, compute_scaled_excess(t))
    return pmi if t.count > 0 else -INFINITY


cdef inline double compute_ppmi(Table t) noexcept nogil:
    return max(compute_pmi(t), 0.0)


cdef inline double compute_npmi(Table t) noexcept nogil:
    cdef double surprisal = compute_log_ratio(t.total, t.count, t.total - t.count)
    cdef double npmi = min(max(compute_pmi(t) / surprisal, -1.0), 1.0)
    # Words that occur only together score exactly 1, so that all such pairs tie.
    npmi = 1.0 if t.count >= max(t.w1_total, t.w2_total) else npmi
    npmi = 0.0 if t.count >= t.total else npmi
    return -1.0 if t.count == 0 else npmi


cdef inline double compute_local_mi(Table t) noexcept nogil:
    return compute_both_term(t) / t.total + 0.0  # the addition turns -0.0 into 0.0


cdef inline double compute_apmi_only_w1(Table t) noexcept nogil:
    return compute_only_w1_term(t) / t.total + 0.0


cdef inline double compute_apmi_only_w2(Table t) noexcept nogil:
    return compute_only_w2_term(t) / t.total + 0.0


cdef inline double compute_apmi_neither(Table t) noexcept nogil:
    return compute_neither_term(t) / t.total + 0.0


cdef inline double compute_apmi(Table t) noexcept nogil:
    return sum_cell_terms(t) / t.total


cdef inline double compute_log_likelihood(Table t) noexcept nogil:
    return sum_cell_terms(t) * (2 * M_LN2)


cdef inline double compute_t_score(Table t) noexcept nogil:
    return divide_or_zero(compute_scaled_excess(t) / t.total, sqrt(t.count))


cdef inline double compute_z_score(Table t) noexcept nogil:
    cdef double expected = t.w1_total * t.w2_total / t.total
    return divide_or_zero(compute_scaled_excess(t) / t.total, sqrt(expected))


cdef inline double compute_chi_squared(Table t) noexcept nogil:
    cdef double excess = compute_scaled_excess(t)
    cdef double w1_variance = t.w1_total * (t.total - t.w1_total)
    cdef double w2_variance = t.w2_total * (t.total - t.w2_total)
    return t.total * divide_or_zero(excess * excess, w1_variance * w2_variance)


cdef inline double compute_dice(Table t) noexcept nogil:
    return divide_or_zero(2 * t.count, t.w1_total + t.w2_total)


cdef inline double compute_log_dice(Table t) noexcept nogil:
    cdef double dice = compute_dice(t)
    cdef double log_dice = 14 + compute_log_ratio(dice, 1, dice - 1)
    return log_dice if t.count > 0 else -INFINITY


cdef inline double compute_conditional_probability(Table t) noexcept nogil:
    return divide_or_zero(t.count, t.w1_total)


cdef inline void apply_formula(formula_t formula, const Tile* tile, int64_t size,
                               double* scores) noexcept nogil:
    cdef int64_t i
    for i in range(size):
        scores[i] = formula(
            Table(tile.counts[i], tile.w1_totals[i], tile.w2_totals[i], tile.totals[i]))


cdef inline void select_formula(Formula formula, const Tile* tile, int64_t size,
                                double* scores) noexcept nogil:
    """Each branch inlines its formula into a loop of its own."""
    if formula == PMI:
        apply_formula(compute_pmi, tile, size, scores)
    elif formula == PPMI:
        apply_formula(compute_ppmi, tile, size, scores)
    elif formula == NPMI:
        apply_formula(compute_npmi, tile, size, scores)
    elif formula == LOCAL_MI:
        apply_formula(compute_local_mi, tile, size, scores)
    elif formula == APMI:
        apply_formula(compute_apmi, tile, size, scores)
    elif formula == LOG_LIKELIHOOD:
        apply_formula(compute_log_likelihood, tile, size, scores)
    elif formula == T_SCORE:
        apply_formula(compute_t_score, tile, size, scores)
    elif formula == Z_SCORE:
        apply_formula(compute_z_score, tile, size, scores)
    elif formula == CHI_SQUARED:
        apply_formula(compute_chi_squared, tile, size, scores)
    elif formula == DICE:
        apply_formula(compute_dice, tile, size, scores)
    elif formula == LOG_DICE:
        apply_formula(compute_log_dice, tile, size, scores)
    elif formula == CONDITIONAL_PROBABILITY:
        apply_formula(compute_conditional_probability, tile, size, scores)
    elif formula == APMI_ONLY_W1:
        apply_formula(compute_apmi_only_w1, tile, size, scores)
    elif formula == APMI_ONLY_W2:
        apply_formula(compute_apmi_only_w2, tile, size, scores)
    elif formula == APMI_NEITHER:
        apply_formula(compute_apmi_neither, tile, size, scores)


cdef avx2_void score_tile_avx2(Formula formula, const Tile* tile, int64_t size,
                               double* scores) noexcept nogil:
    select_formula(formula, tile, size, scores)


cdef void score_tile(Formula formula, const Tile* tile, int64_t size,
                     double* scores) noexcept nogil:
    if can_use_avx2():
        score_tile_avx2(formula, tile, size, scores)
    else:
        select_formula(formula, tile, size, scores)


def score_tables(Formula formula, const double[:] counts, const double[:] w1_totals,
                 const double[:] w2_totals, const double[:] totals, double[::1] scores):
    """Write `formula` of each 2x2 table to the output `scores`.

    All arrays are (tables,). The inputs may have any stride, including 0. O(tables).
    """
    cdef Tile tile
    cdef int64_t i, size, start = 0
    with nogil:
        while start < scores.shape[0]:
            size = min(TILE_ENTRIES, scores.shape[0] - start)
            for i in range(size):
                tile.counts[i], tile.totals[i] = counts[start + i], max(totals[start + i], TINY)
                tile.w1_totals[i], tile.w2_totals[i] = w1_totals[start + i], w2_totals[start + i]
            score_tile(formula, &tile, size, &scores[start])
            start += size


def score_pairs(Formula formula, const int32_t[::1] w1, const int32_t[::1] w2,
                const count_t[::1] counts, const total_t[::1] w1_totals,
                const total_t[::1] w2_totals, double total, double[::1] scores):
    """Write `formula` of each pair to the output `scores`.

    `w1`, `w2`, `counts` and `scores` are (entries,), and the totals are (codes,). O(entries).
    """
    cdef Tile tile
    cdef int64_t i, size, start = 0
    with nogil:
        for i in range(TILE_ENTRIES):
            tile.totals[i] = max(total, TINY)
        while start < scores.shape[0]:
            size = min(TILE_ENTRIES, scores.shape[0] - start)
            for i in range(start + size, min(start + 2 * size, scores.shape[0])):
                fc_prefetch(&w2_totals[w2[i]])
            for i in range(size):
                tile.counts[i] = counts[start + i]
                tile.w1_totals[i] = w1_totals[w1[start + i]]
                tile.w2_totals[i] = w2_totals[w2[start + i]]
            score_tile(formula, &tile, size, &scores[start])
            start += size
