"""Interpolated, modified Kneser-Ney smoothing over dictionaries, as Chen and Goodman define it."""

from collections import Counter, defaultdict


def count_ngrams(documents, order):
    return Counter(
        tuple(document[start : start + order])
        for document in documents
        for start in range(len(document) - order + 1)
    )


def estimate_discounts(counts):
    n = Counter(counts.values())
    if all(n[k] for k in (1, 2, 3, 4)):
        y = n[1] / (n[1] + 2 * n[2])
        discounts = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
        if min(discounts) > 0:
            return [0, *discounts]
    return [0, 0.5, 1, 1.5]


def create_kneser_ney_model(documents, order, word_count):
    """Return a function from an n-gram of up to `order` words to P(last word | the others)."""
    counts_by_order = {order: count_ngrams(documents, order)}
    for lower in range(1, order):
        counts_by_order[lower] = Counter(ngram[1:] for ngram in count_ngrams(documents, lower + 1))
    discounts_by_order = {n: estimate_discounts(counts) for n, counts in counts_by_order.items()}
    counts_by_context = defaultdict(list)
    for counts in counts_by_order.values():
        for ngram, count in counts.items():
            counts_by_context[ngram[:-1]].append(count)

    def compute_probability(ngram):
        if not ngram:
            return 1 / word_count
        lower_probability = compute_probability(ngram[1:])
        if not (row := counts_by_context[ngram[:-1]]):
            return lower_probability
        count, discounts = counts_by_order[len(ngram)][ngram], discounts_by_order[len(ngram)]
        discounted = sum(discounts[min(other, 3)] for other in row)
        return (count - discounts[min(count, 3)] + discounted * lower_probability) / sum(row)

    return compute_probability
