"""The normalizer and gradient of p(w | h) = q(w | u, v) m(w) / Z, exact without a sum over words.

The multiplier m(w) is the product of the factors of w's active features. The trigram is
q = a3 + g3 (a2 + g2 p1), with masses a, backoff weights g and unigram probabilities p1. So
Z = Σ a3 m + g3 (Σ a2 m + g2 Σ p1 m): the first two sums cover only observed successors, and the
last is updated incrementally. A word's residual is its running expected minus observed count.
A feature's gradient is the change in its word's residual while the feature was active.
"""
cimport cython
from libc.stdint cimport int32_t, int64_t

from common cimport allocate_scratch

cdef enum:
    RECENT_LENGTH = 400
    HISTORY_LENGTH = 2500
    STATES_PER_CLASS = 32
    DISTANCE_CLASS_COUNT = 6
    COUNT_CLASS_COUNT = 6
    FIRST_RECENT_STATE = 2  # state 0 is absent from the history, and 1 is present but not recent

RECENT_TOKENS, HISTORY_TOKENS, STATE_COUNT = RECENT_LENGTH, HISTORY_LENGTH, STATES_PER_CLASS

cdef int64_t ABSENT_POSITION = -HISTORY_LENGTH - 1
cdef int64_t[6] MAX_DISTANCE_BY_CLASS = [2, 10, 40, 150, RECENT_LENGTH, HISTORY_LENGTH]
cdef int64_t[5] MAX_COUNT_BY_CLASS = [1, 2, 4, 8, 16]


cdef struct WordState:
    # The residual is residual_offset + m (ngram_expectation + p1 * GradientState.unigram_weight).
    double unigram_probability
    double ngram_expectation
    double residual_offset
    int32_t recent_count
    int32_t state


cdef struct GradientState:
    # Passed by value, so that a loop over links keeps it in registers.
    WordState* words
    double* multipliers
    const double* factors
    const double* inverse_factors
    double* gradient
    double unigram_weight  # Σ g3 g2 / Z over the positions so far


cdef struct Level:
    const int64_t* starts
    const int32_t* words
    const double* masses
    const double* backoffs


cdef Level create_level(const int64_t[::1] starts, const int32_t[::1] words,
                        const double[::1] masses, const double[::1] backoffs):
    cdef Level level
    level.starts = &starts[0]
    level.words = &words[0] if words.shape[0] else NULL
    level.masses = &masses[0] if masses.shape[0] else NULL
    level.backoffs = &backoffs[0] if backoffs.shape[0] else NULL
    return level


cdef inline double compute_weighted_sum(Level level, int64_t row,
                                        const double* multipliers) noexcept nogil:
    """Return Σ a m over a row. Four partial sums hide the latency of the additions."""
    cdef double sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0
    cdef int64_t j = level.starts[row], stop = level.starts[row + 1]
    while j + 4 <= stop:
        sum0 += level.masses[j] * multipliers[level.words[j]]
        sum1 += level.masses[j + 1] * multipliers[level.words[j + 1]]
        sum2 += level.masses[j + 2] * multipliers[level.words[j + 2]]
        sum3 += level.masses[j + 3] * multipliers[level.words[j + 3]]
        j += 4
    while j < stop:
        sum0 += level.masses[j] * multipliers[level.words[j]]
        j += 1
    return (sum0 + sum1) + (sum2 + sum3)


cdef inline void accumulate_expectation(Level level, int64_t row, double weight,
                                        WordState* words) noexcept nogil:
    cdef int64_t j
    for j in range(level.starts[row], level.starts[row + 1]):
        words[level.words[j]].ngram_expectation += weight * level.masses[j]


cdef inline double update_multiplier(GradientState state, int64_t feature, int64_t w,
                                     bint is_active) noexcept nogil:
    """Activate or deactivate a feature of word `w`, and return the change in Σ p1 m."""
    cdef WordState* word = state.words + w
    cdef double expectation, residual
    cdef double unigram_probability = word.unigram_probability, before = state.multipliers[w]
    cdef double after = before * (state.factors if is_active else state.inverse_factors)[feature]
    if state.gradient != NULL:
        expectation = word.ngram_expectation + unigram_probability * state.unigram_weight
        residual = word.residual_offset + before * expectation
        word.residual_offset = residual - after * expectation
        state.gradient[feature] += -residual if is_active else residual
    state.multipliers[w] = after
    return unigram_probability * (after - before)


@cython.final
cdef class MaxEntScorer:
    """One thread's state for scoring consecutive positions of a text.

    With V words, `unigram_probabilities` and `frequency_classes` are (V,). `bigrams` and `trigrams`
    are `SmoothedLevel`s. The features are, in order: STATE_COUNT for each of `class_count` classes,
    V biases, V self-triggers, and the links, as `lm.features.Features` describes them.
    """
    cdef list owned_buffers
    cdef int64_t code_count, first_bias, first_self_trigger, first_link
    cdef Level bigrams, trigrams
    cdef const double[::1] unigram_probabilities, factors, inverse_factors
    cdef const int32_t[::1] frequency_classes, ids
    cdef const int32_t* link_targets
    cdef const int64_t[::1] link_starts, distances
    cdef WordState* words
    cdef double* multipliers
    cdef int64_t* last_positions
    cdef GradientState state
    cdef double unigram_sum  # Σ p1 m

    def __init__(self, unigram_probabilities, bigrams, trigrams, frequency_classes,
                 int64_t class_count, link_starts, const int32_t[::1] link_targets, distances):
        cdef int64_t code_count = len(unigram_probabilities)
        self.owned_buffers = [bigrams, trigrams, link_targets]
        self.code_count, self.unigram_probabilities = code_count, unigram_probabilities
        self.frequency_classes = frequency_classes
        self.bigrams = create_level(bigrams[0], bigrams[1], bigrams[2], bigrams[3])
        self.trigrams = create_level(trigrams[0], trigrams[1], trigrams[2], trigrams[3])
        self.link_starts, self.distances = link_starts, distances
        self.link_targets = &link_targets[0] if link_targets.shape[0] else NULL
        self.first_bias = class_count * STATES_PER_CLASS
        self.first_self_trigger = self.first_bias + code_count
        self.first_link = self.first_self_trigger + code_count
        self.words = <WordState*>allocate_scratch(self.owned_buffers,
                                                  code_count * sizeof(WordState))
        self.multipliers = <double*>allocate_scratch(self.owned_buffers, code_count * 8)
        self.last_positions = <int64_t*>allocate_scratch(self.owned_buffers, code_count * 8)

    def reset(self, const int32_t[::1] ids, const double[::1] factors,
              const double[::1] inverse_factors, double[::1] gradient=None):
        """Start on the text `ids` (tokens,) with an empty history. O(V).

        `factors` is exp(weights) and `inverse_factors` its reciprocal, both (features,). Later
        calls add to the output `gradient` (features,), if it is given.
        """
        cdef int64_t w
        self.ids, self.factors, self.inverse_factors = ids, factors, inverse_factors
        self.state = GradientState(self.words, self.multipliers, &factors[0], &inverse_factors[0],
                                   NULL, 0)
        if gradient is not None:
            self.state.gradient = &gradient[0]
        self.unigram_sum = 0
        with nogil:
            for w in range(self.code_count):
                self.words[w] = WordState(self.unigram_probabilities[w], 0, 0, 0, 0)
                self.last_positions[w] = ABSENT_POSITION
                self.multipliers[w] = (self.factors[self.first_bias + w]
                                       * self.factors[self.get_first_tied_feature(w)])
                self.unigram_sum += self.unigram_probabilities[w] * self.multipliers[w]

    def finish_gradient(self):
        """Add the gradient of the features that are active with an empty history. O(V)."""
        cdef int64_t w
        with nogil:
            for w in range(self.code_count):
                self.set_feature(self.first_bias + w, w, False)
                self.set_feature(self.get_first_tied_feature(w), w, False)

    def score_range(self, int64_t start, int64_t stop, const int64_t[::1] offsets,
                    const int32_t[:, ::1] rows, double observed_weight=1, double[::1] ratios=None):
        """Score the positions `start` to `stop`, and write m(w) / Z to the output `ratios`.

        `offsets` are the boundaries of their documents. `rows` (tokens, 2) holds each position's
        bigram and trigram row, or -1, and `ratios` is (tokens,). With `observed_weight` 0, the
        gradient is the expected count of each feature. A position costs the length of its rows
        plus the number of links that change.
        """
        cdef int64_t document, position, document_start, first, last
        cdef double normalizer
        cdef bint writes_ratios = ratios is not None
        with nogil:
            for document in range(offsets.shape[0] - 1):
                document_start = offsets[document]
                first, last = max(document_start, start), min(offsets[document + 1], stop)
                self.load_history(document_start, first)
                for position in range(first, last):
                    self.set_distant_bigrams(document_start, position, True)
                    normalizer = self.compute_normalizer(rows[position, 0], rows[position, 1])
                    if writes_ratios:
                        ratios[position] = self.multipliers[self.ids[position]] / normalizer
                    self.words[self.ids[position]].residual_offset -= observed_weight
                    self.set_distant_bigrams(document_start, position, False)
                    self.advance_history(document_start, position)
                self.clear_history(document_start, last)

    def score_next_words(self, int64_t bigram_row, int64_t trigram_row, double[::1] ratios):
        """Write m(w) / Z of every word after the text, one document, to the output `ratios` (V,).

        O(V + HISTORY_TOKENS).
        """
        cdef int64_t w, position = self.ids.shape[0]
        self.load_history(0, position)
        self.set_distant_bigrams(0, position, True)
        cdef double normalizer = self.compute_normalizer(bigram_row, trigram_row)
        for w in range(self.code_count):
            ratios[w] = self.multipliers[w] / normalizer

    cdef double compute_normalizer(self, int64_t bigram_row, int64_t trigram_row) noexcept nogil:
        """Return Z. If a gradient is being computed, also add this position's expectations."""
        cdef double z = 0, g3 = 1, g2 = 1
        if trigram_row >= 0:
            z = compute_weighted_sum(self.trigrams, trigram_row, self.multipliers)
            g3 = self.trigrams.backoffs[trigram_row]
        if bigram_row >= 0:
            z += g3 * compute_weighted_sum(self.bigrams, bigram_row, self.multipliers)
            g2 = self.bigrams.backoffs[bigram_row]
        z += g3 * g2 * self.unigram_sum
        if self.state.gradient != NULL:
            self.state.unigram_weight += g3 * g2 / z
            if trigram_row >= 0:
                accumulate_expectation(self.trigrams, trigram_row, 1 / z, self.words)
            if bigram_row >= 0:
                accumulate_expectation(self.bigrams, bigram_row, g3 / z, self.words)
        return z

    cdef inline int64_t get_first_tied_feature(self, int64_t w) noexcept nogil:
        return self.frequency_classes[w] * STATES_PER_CLASS

    cdef inline void set_feature(self, int64_t feature, int64_t w, bint is_active) noexcept nogil:
        self.unigram_sum += update_multiplier(self.state, feature, w, is_active)

    cdef inline void set_links(self, int64_t row, bint is_active) noexcept nogil:
        cdef GradientState state = self.state
        cdef int64_t j, first_link = self.first_link, stop = self.link_starts[row + 1]
        cdef const int32_t* targets = self.link_targets
        cdef double change = 0
        for j in range(self.link_starts[row], stop):
            change += update_multiplier(state, first_link + j, targets[j], is_active)
        self.unigram_sum += change

    cdef inline void set_distant_bigrams(self, int64_t document_start, int64_t position,
                                         bint is_active) noexcept nogil:
        cdef int64_t k, source
        for k in range(self.distances.shape[0]):
            source = position - self.distances[k]
            if source >= document_start:
                self.set_links((k + 1) * self.code_count + self.ids[source], is_active)

    cdef void update_word_state(self, int64_t w, int64_t position) noexcept nogil:
        """Activate the features of the state that word `w` has at `position`."""
        cdef WordState* word = self.words + w
        cdef int64_t k, distance = position - self.last_positions[w]
        cdef int32_t state = distance <= HISTORY_LENGTH
        cdef bint is_recent = distance <= RECENT_LENGTH
        if is_recent:
            state = FIRST_RECENT_STATE
            for k in range(COUNT_CLASS_COUNT - 1):
                state += COUNT_CLASS_COUNT * (distance > MAX_DISTANCE_BY_CLASS[k])
                state += word.recent_count > MAX_COUNT_BY_CLASS[k]
        if state == word.state:
            return
        self.set_feature(self.get_first_tied_feature(w) + word.state, w, False)
        self.set_feature(self.get_first_tied_feature(w) + state, w, True)
        if is_recent != (word.state >= FIRST_RECENT_STATE):
            self.set_feature(self.first_self_trigger + w, w, is_recent)
            self.set_links(w, is_recent)
        word.state = state

    cdef void advance_history(self, int64_t document_start, int64_t position) noexcept nogil:
        """Append the token at `position`. Only words at a class boundary can change state."""
        cdef int64_t k
        self.last_positions[self.ids[position]] = position
        self.words[self.ids[position]].recent_count += 1
        if position - RECENT_LENGTH >= document_start:
            self.words[self.ids[position - RECENT_LENGTH]].recent_count -= 1
        self.update_word_state(self.ids[position], position + 1)
        for k in range(DISTANCE_CLASS_COUNT):
            if position - MAX_DISTANCE_BY_CLASS[k] >= document_start:
                self.update_word_state(self.ids[position - MAX_DISTANCE_BY_CLASS[k]], position + 1)

    cdef void load_history(self, int64_t document_start, int64_t position) noexcept nogil:
        """Fill an empty history with the tokens before `position`."""
        cdef int64_t i, first = max(document_start, position - HISTORY_LENGTH)
        for i in range(first, position):
            self.last_positions[self.ids[i]] = i
            self.words[self.ids[i]].recent_count += position - i <= RECENT_LENGTH
        for i in range(first, position):
            self.update_word_state(self.ids[i], position)

    cdef void clear_history(self, int64_t document_start, int64_t position) noexcept nogil:
        cdef int64_t i
        for i in range(max(document_start, position - HISTORY_LENGTH), position):
            self.last_positions[self.ids[i]] = ABSENT_POSITION
            self.words[self.ids[i]].recent_count = 0
            self.update_word_state(self.ids[i], position)
