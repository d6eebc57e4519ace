from pathlib import Path

import pyarrow as pa
import pytest

import fastcount as fc
from support import reference


def rank_triggers(documents, history, per_word, by, min_count, repelled):
    """Return the first five columns of `fc.triggers`, from a score of every pair."""
    pair_counts, history_counts, target_counts = reference.count_triggers(documents, history)
    total, rows = target_counts.total(), []
    for target, target_count in sorted(target_counts.items()):
        ranking = []
        for trigger, history_count in history_counts.items():
            count, product = pair_counts[trigger, target], history_count * target_count
            if repelled:
                is_listed = product > count * total and product >= min_count * total
            else:
                is_listed = product < count * total and count >= min_count
            if is_listed:
                score = getattr(fc.measures, by)(count, history_count, target_count, total)
                sort_key = score if repelled and by != "apmi" else -score
                ranking.append((sort_key, trigger, target, history_count, target_count, count))
        rows += [row[1:] for row in sorted(ranking)[:per_word]]
    return rows


def list_rows(table):
    return [tuple(row.values())[:5] for row in table.to_pylist()]


@pytest.mark.parametrize("seed", range(60))
def test_triggers_equal_reference(seed, rng, request):
    if seed % 2:
        request.getfixturevalue("small_chunks")
    corpus, documents = reference.generate_corpus(rng, max_length=500)
    if seed % 3 == 0:
        corpus = corpus.map(lambda token: token if token % 4 else None)
        documents = [[token if token % 4 else None for token in tokens] for tokens in documents]
    history, per_word = [1, 5, 40, None][rng.integers(4)], int(rng.choice([1, 3, 10**6]))
    by, min_count = str(rng.choice(["apmi", "pmi", "local_mi"])), int(rng.integers(4))
    arguments, repelled = (history, per_word, by, min_count), seed % 5 == 0
    expected = rank_triggers(documents, *arguments, repelled)
    table = fc.triggers(corpus, *arguments, repelled=repelled, threads=1 + seed % 4)
    assert list_rows(table) == expected

    targets = sorted({token for tokens in documents for token in tokens} - {None})[seed % 3 :: 7]
    table = fc.triggers(corpus, *arguments, targets, repelled, threads=2)
    assert list_rows(table) == [row for row in expected if row[1] in targets]


def test_brown_triggers(brown, brown_expected):
    for target, expected in brown_expected["triggers_window_400"].items():
        rows = fc.triggers(brown, per_word=3, targets=[target]).select(list(expected[0]))
        assert rows.to_pylist() == list(map(reference.approximate_row, expected))


def test_typed_targets_give_plain_strings():
    corpus = fc.Corpus.from_documents(["Rain can’t stop", "sun dries", "rain can't"])
    table = fc.triggers(corpus, min_count=1, targets=["Can’t"])
    assert table.schema.types[:2] == [pa.string()] * 2
    assert list_rows(table) == [("rain", "can't", 3, 2, 2)]


@pytest.mark.parametrize(
    "analyze",
    [
        fc.triggers,
        lambda corpus: fc.trigger_decay(corpus, "a", "b"),
        lambda corpus: fc.cross_entropy(corpus, fc.Corpus.from_documents(["a b"])),
        lambda corpus: fc.cross_entropy(fc.Corpus.from_documents(["a b"]), corpus),
        lambda corpus: fc.compute_coherence(corpus, [["a", "b"]]),
    ],
)
def test_a_result_cannot_overwrite_its_input(analyze, working_directory):
    Path("book.txt").write_text("a b a b")
    with pytest.raises((ValueError, OSError), match="input"):
        fc.write(analyze(fc.read("book.txt")), "book.txt")
    assert Path("book.txt").read_text() == "a b a b"
