from fastcount.runtime.arrays import FloatArray, Int32Array, Int64Array

type _Level = tuple[Int64Array, Int32Array, FloatArray, FloatArray]

RECENT_TOKENS: int
HISTORY_TOKENS: int
STATE_COUNT: int

class MaxEntScorer:
    def __init__(
        self,
        unigram_probabilities: FloatArray,
        bigrams: _Level,
        trigrams: _Level,
        frequency_classes: Int32Array,
        class_count: int,
        link_starts: Int64Array,
        link_targets: Int32Array,
        distances: Int64Array,
    ) -> None: ...
    def reset(
        self,
        ids: Int32Array,
        factors: FloatArray,
        inverse_factors: FloatArray,
        gradient: FloatArray | None = None,
    ) -> None: ...
    def finish_gradient(self) -> None: ...
    def score_range(
        self,
        start: int,
        stop: int,
        offsets: Int64Array,
        rows: Int32Array,
        observed_weight: float = 1,
        ratios: FloatArray | None = None,
    ) -> None: ...
    def score_next_words(self, bigram_row: int, trigram_row: int, ratios: FloatArray) -> None: ...
