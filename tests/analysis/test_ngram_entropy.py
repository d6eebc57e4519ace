import math
from collections import Counter

import numpy as np
import pytest

import fastcount as fc
from fastcount.analysis import kneser_ney, ngram_entropy
from fastcount.table import memory_source
from fastcount.table.count_table import get_source
from support import reference
from support.kneser_ney_reference import count_ngrams, create_kneser_ney_model


def describe_ngrams(documents, order):
    counts = {key: n for key, n in count_ngrams(documents, order).items() if None not in key}
    context_counts, total = Counter(), sum(counts.values())
    for ngram, count in counts.items():
        context_counts[ngram[:-1]] += count
    bits = sum(n * math.log2(context_counts[ngram[:-1]] / n) for ngram, n in counts.items())
    return {
        "order": order,
        "total": total,
        "distinct": len(counts),
        "singletons": list(counts.values()).count(1),
        "conditional_entropy": bits / total if total else None,
        "perplexity": 2 ** (bits / total) if total else None,
    }


def score_held_out(train, test, order, min_count):
    frequencies = Counter(word for document in train for word in document if word is not None)
    known = {word for word, count in frequencies.items() if count >= min_count}
    train, test = (
        [[w if w in known else "<unk>" for w in document if w is not None] for document in text]
        for text in (train, test)
    )
    compute_probability = create_kneser_ney_model(train, order, len(known) + 1)
    bits = [
        -math.log2(compute_probability(tuple(document[max(stop - order, 0) : stop])))
        for document in test
        for stop in range(1, len(document) + 1)
    ]
    return {"held_out_cross_entropy": np.mean(bits), "held_out_perplexity": 2 ** np.mean(bits)}


def assert_matches_reference(table, documents, train, test, min_count):
    for order, row in enumerate(table.to_pylist(), 1):
        expected = describe_ngrams(documents, order) | score_held_out(train, test, order, min_count)
        assert row == reference.approximate_row(expected)


@pytest.mark.parametrize("seed", range(8))
def test_token_ids_match_the_reference(seed, rng, small_chunks, monkeypatch):
    monkeypatch.setattr(ngram_entropy, "SCORING_CHUNK_TOKENS", 37)
    monkeypatch.setattr(kneser_ney, "QUERIES_PER_TASK", 20)
    corpus, documents = reference.generate_corpus(rng, max_length=200)
    words = [word for document in documents for word in document]
    test_documents = [words[:60], [], [*words[::3], 5, 5]]
    test = fc.Corpus(
        np.concatenate(test_documents).astype(int),
        [0, *np.cumsum([len(d) for d in test_documents])],
    )
    max_order, min_count = seed + 1, seed % 3 + 1
    table = fc.compute_ngram_entropy(corpus, max_order, test, min_count, threads=2)
    assert len(table) == max_order
    assert_matches_reference(table, documents, documents, test_documents, min_count)


def test_default_split_with_gaps_matches_the_reference():
    corpus = reference.generate_text_corpus(length=200, word_count=400).prune(stopwords=["w3"])
    table = fc.compute_ngram_entropy(corpus, min_count=2)
    train, test = map(reference.decode_documents, corpus.split(0.9))
    assert len(table) == 5
    assert_matches_reference(table, reference.decode_documents(corpus), train, test, 2)


def test_orders_longer_than_every_document():
    documents = [["a", "b"], ["b"], ["a", "a"]]
    corpus = fc.Corpus.from_documents(documents)
    table = fc.compute_ngram_entropy(corpus, 4, corpus)
    assert table["conditional_entropy"].is_null().to_pylist() == [False, False, True, True]
    assert_matches_reference(table, documents, documents, documents, 1)


def test_order_3_is_the_trigram_of_the_language_model():
    train, test = reference.generate_text_corpus().split()
    model = fc.lm.train(train, min_count=2, maxent=False, cache=False)
    table = fc.compute_ngram_entropy(train, 3, test, 2)
    assert table["held_out_perplexity"][2].as_py() == pytest.approx(model.perplexity(test), 1e-12)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"max_order": 0}, ValueError, "from 1 to 8, not 0"),
        ({"max_order": 9}, ValueError, "from 1 to 8, not 9"),
        ({"max_order": 2.0}, TypeError, "max_order must be an integer"),
        ({"min_count": -1}, ValueError, "min_count must be at least 0"),
        ({"test": "b.txt"}, TypeError, "expected a Corpus"),
        ({"test": fc.Corpus.from_documents([""])}, ValueError, "held-out text has no tokens"),
        ({"test": fc.Corpus([0, 1])}, ValueError, "only IDs"),
        ({"memory": "500KB"}, MemoryError, "order 5 on .* tokens needs .* lower max_order"),
    ],
)
def test_invalid_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        fc.compute_ngram_entropy(reference.generate_text_corpus(), **arguments)


@pytest.mark.slow
def test_brown(brown, brown_features):
    corpus = brown.map(str.lower)
    for row, expected in zip(
        fc.compute_ngram_entropy(corpus).to_pylist(), brown_features["ngrams"][:5], strict=True
    ):
        for name in ("total", "distinct", "singletons", "conditional_entropy"):
            assert row[name] == pytest.approx(expected[name], rel=1e-10)
    documents = reference.decode_documents(corpus)
    train = fc.Corpus.from_documents(d for i, d in enumerate(documents) if i % 10 < 8)
    table = fc.compute_ngram_entropy(train, 5, fc.Corpus.from_documents(documents[9::10]), 3)
    expected = list(brown_features["kneser_ney"]["perplexity_by_order"].values())
    assert table["held_out_perplexity"].to_pylist() == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_description_does_not_depend_on_blocks(order, monkeypatch):
    monkeypatch.setattr(memory_source, "TASK_ENTRIES", 4)
    corpus = reference.generate_text_corpus(length=50)
    source = get_source(fc.count_ngrams(corpus, order))
    expected = describe_ngrams(reference.decode_documents(corpus), order)
    row = ngram_entropy.describe_ngrams(source.map_blocks, order)
    assert row == reference.approximate_row(expected)
