import numpy as np

from fastcount.analysis.kneser_ney import SmoothedLevel
from fastcount.lm.thinning import TARGET_ROW_ENTRIES, thin_rows


def test_thinned_rows_are_short_and_average_to_the_whole_row(rng):
    lengths = np.array([0, 3, 128, 129, 5000, 700])
    words = np.concatenate([np.sort(rng.choice(5000, n, replace=False)) for n in lengths])
    counts = rng.zipf(1.8, len(words))
    level = SmoothedLevel.from_counts(
        np.cumulative_sum(lengths, include_initial=True), words, counts
    )
    rows = np.append(np.arange(-1, 5).repeat(2000), -1)
    thinned, thinned_rows = thin_rows(level, rows)
    assert np.array_equal(thinned_rows < 0, rows < 0)
    assert np.diff(thinned.starts).max() <= 3 * TARGET_ROW_ENTRIES

    def to_dense_row(level, row):
        entries = slice(*level.starts[row : row + 2])
        return np.append(
            np.bincount(level.words[entries], level.masses[entries], 5000), level.backoffs[row]
        )

    for row in range(5):
        variants = [
            to_dense_row(thinned, variant) for variant in np.unique(thinned_rows[rows == row])
        ]
        np.testing.assert_allclose(np.mean(variants, axis=0), to_dense_row(level, row), atol=1e-15)
