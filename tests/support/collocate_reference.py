"""Collocates and concordances by their definitions, one position at a time.

A document is a list of words, with None for a gap. A node is a list of alternatives, each a list
of wildcard patterns.
"""

import math
from collections import Counter, defaultdict
from fnmatch import fnmatchcase


def find_matches(document, node):
    return [
        (start, start + len(patterns))
        for start in range(len(document))
        for patterns in node
        if start + len(patterns) <= len(document)
        and all(
            word is not None and fnmatchcase(word, pattern)
            for word, pattern in zip(document[start:], patterns, strict=False)
        )
    ]


def find_occurrences(document, node):
    """Return the (start, stop) of each match that lies inside no other match."""
    matches = sorted(set(find_matches(document, node)))
    return [
        (start, stop)
        for start, stop in matches
        if not any(
            low <= start and stop <= high and high - low > stop - start for low, high in matches
        )
    ]


def compute_collocates(documents, node, left, right):
    """Return the row of each word that occurs in the spans more often than expected."""
    frequencies, positions, document_indices = Counter(), defaultdict(Counter), defaultdict(set)
    node_frequency = 0
    for document_index, document in enumerate(documents):
        occurrences = find_occurrences(document, node)
        node_frequency += len(occurrences)
        for index, word in enumerate(document):
            if word is None or any(start <= index < stop for start, stop in occurrences):
                continue
            frequencies[word] += 1
            choices = [
                (index - stop + 1, 0, "R") for _, stop in occurrences if 0 <= index - stop < right
            ]
            choices += [
                (start - index, 1, "L") for start, _ in occurrences if 0 < start - index <= left
            ]
            if choices:
                distance, _, side = min(choices)
                positions[word][f"{side}{distance}"] += 1
                document_indices[word].add(document_index)
    span_total, total = sum(counts.total() for counts in positions.values()), frequencies.total()
    left_names = [f"L{distance}" for distance in range(1, left + 1)]
    right_names = [f"R{distance}" for distance in range(1, right + 1)]
    rows = {}
    for word, counts in positions.items():
        count, expected = counts.total(), span_total * frequencies[word] / total
        if count * total > span_total * frequencies[word]:
            rows[word] = {
                "count": count,
                "left_count": sum(counts[name] for name in left_names),
                "right_count": sum(counts[name] for name in right_names),
                "frequency": frequencies[word],
                "expected": expected,
                "document_count": len(document_indices[word]),
                "log_dice": 14 + math.log2(2 * count / (node_frequency + frequencies[word])),
                "pmi": math.log2(count / expected),
                **{name: counts[name] for name in left_names + right_names},
            }
    return rows


def compute_concordance(documents, node, near, left, right, width):
    def join_words(words):
        return " ".join(word for word in words if word is not None)

    lines, document_start = [], 0
    for document_index, document in enumerate(documents):
        for start, stop in find_occurrences(document, node):
            spans = document[max(start - left, 0) : start], document[stop : stop + right]
            if near is None or any(find_matches(span, near) for span in spans):
                lines.append(
                    {
                        "document": document_index,
                        "position": document_start + start,
                        "left": join_words(document[max(start - width, 0) : start]),
                        "node": join_words(document[start:stop]),
                        "right": join_words(document[stop : stop + width]),
                    }
                )
        document_start += len(document)
    return lines
