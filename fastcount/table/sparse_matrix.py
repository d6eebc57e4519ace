"""A table of pairs as a SciPy sparse matrix."""

import numpy as np
lazy from scipy import sparse

from fastcount.engine.block import Block
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.validation import validate_non_negative
from fastcount.table.marginals import Marginals
from fastcount.table.source import TableSource

MAX_SPARSE_ID_RANGE = 1 << 26


def build_sparse_matrix(
    source: TableSource, measure: str, smoothing: float, shift: float
) -> sparse.csr_array:
    """Return a square CSR array of `measure`, indexed by ID. See `Pairs.to_scipy`."""
    source.metadata.validate_measures([measure])
    for name, value in (("smoothing", smoothing), ("shift", shift)):
        if not validate_non_negative(value, name):
            raise InvalidValueError(f"{name} must be positive, not {value}; 1 disables it")
    if (smoothing, shift) != (1, 1) and measure not in ("pmi", "ppmi"):
        raise InvalidValueError(
            f"smoothing and shift apply to 'pmi' and 'ppmi', not to {measure!r}"
        )
    codebook = source.metadata.codebook
    size = codebook.id_range
    if codebook.ids is not None and size > MAX_SPARSE_ID_RANGE:
        raise InvalidValueError(
            f"a matrix with a row for every ID up to {size - 1:,} would need "
            f"{4 * size / 1e9:.1f} GB even if empty; renumber the IDs with corpus.prune() first"
        )
    if measure == "count":
        entries = Block.concatenate(source.iter_blocks(), source.metadata.dtype)
    else:
        marginals = _smooth_w2_totals(source.get_marginals(), smoothing)
        scored = source.map_blocks(lambda block: _score_block(block, marginals, measure, shift))
        entries = Block.concatenate(scored, np.float64)
    row_starts = np.searchsorted(codebook.to_ids(entries.w1), np.arange(size + 1, dtype=np.int32))
    row_starts = row_starts.astype(np.int32 if entries.size < 2**31 else np.int64)
    column_ids = codebook.to_ids(entries.w2)
    return sparse.csr_array((entries.counts, column_ids, row_starts), shape=(size, size))


def _smooth_w2_totals(marginals: Marginals, exponent: float) -> Marginals:
    """Raise the w2 totals to `exponent`, and rescale them to their original sum."""
    if exponent == 1 or not marginals.w2.any():
        return marginals
    powers = (marginals.w2 / marginals.w2.max()) ** exponent
    w2_totals = powers * (marginals.w2.sum() / powers.sum())
    return Marginals(marginals.w1.astype(np.float64), w2_totals, marginals.total)


def _score_block(block: Block, marginals: Marginals, measure: str, shift: float) -> Block:
    scores = marginals.compute_scores("pmi" if measure == "ppmi" else measure, block)
    scores -= np.log2(shift)
    scored = block.with_counts(scores)
    return scored.take(np.flatnonzero(scores > 0)) if measure == "ppmi" else scored
