import itertools
from pathlib import Path

import numpy as np
import pytest

import fastcount as fc
from fastcount import lm
from fastcount.analysis.model_text import ModelText
from fastcount.lm.model import get_parameters
from fastcount.lm.objective import Objective
from fastcount.runtime.resources import Resources
from support import reference
from support.kneser_ney_reference import create_kneser_ney_model


@pytest.fixture(scope="module")
def train():
    return reference.generate_text_corpus(document_count=30, length=1300)


@pytest.fixture(scope="module")
def model(train):
    return lm.train(train)


@pytest.fixture(scope="module")
def long_document():
    return reference.decode_documents(
        reference.generate_text_corpus(5, document_count=1, length=20_000, word_count=70)
    )[0]


def create_objective(model, corpus):
    parameters, resources = get_parameters(model), Resources.from_arguments()
    text = ModelText.from_corpus(corpus, parameters.codebook, resources)
    return Objective.from_trigram(parameters.trigram, parameters.features, text, resources)


@pytest.mark.parametrize(
    ("maxent", "cache", "optimizer"),
    [*itertools.product([False, True], [False, True], ["adagrad"]), (True, True, "gis")],
)
def test_distributions_sum_to_one_and_match_the_scores(
    train, long_document, maxent, cache, optimizer
):
    model = lm.train(train, maxent=maxent, cache=cache, optimizer=optimizer, iterations=1)
    scores = model.log_probabilities(fc.Corpus.from_documents([["w3", "w1"], long_document]))[2:]
    for position in (0, 1, 2, 3, 51, 402, 2503, 16_382, 16_390, 19_999):
        distribution = model.distribution(long_document[:position])
        word = long_document[position] if long_document[position] in model.vocabulary else "<unk>"
        assert distribution.sum() == pytest.approx(1, abs=1e-10) and distribution.min() > 0
        assert np.log2(distribution[model.vocabulary.index(word)]) == pytest.approx(
            scores[position], abs=1e-9
        )


def test_trigram_equals_the_textbook():
    documents = reference.decode_documents(
        reference.generate_text_corpus(document_count=6, length=1000, word_count=900)
    )
    model = lm.train(fc.Corpus.from_documents(documents), maxent=False, cache=False)
    compute_probability = create_kneser_ney_model(documents, 3, len(model.vocabulary))
    text = [*documents[0][:30], "<unk>", "w0", "w0", "w1"]
    expected = [compute_probability(tuple(text[max(i - 2, 0) : i + 1])) for i in range(len(text))]
    assert 2 ** model.log_probabilities(fc.Corpus.from_documents([text])) == pytest.approx(expected)


def test_later_tokens_change_nothing(model, long_document):
    scores = [
        model.log_probabilities(fc.Corpus.from_documents([long_document[:3000] + rest]))
        for rest in ([], ["w1"] * 500)
    ]
    np.testing.assert_array_equal(scores[0], scores[1][:3000])


def test_gradient_matches_finite_differences(model, long_document, rng):
    objective = create_objective(
        model, fc.Corpus.from_documents([long_document[:3200], long_document[-90:]])
    )
    weights = rng.normal(0, 0.2, len(model.weights))
    gradient = objective.compute_total_gradient(weights, observed_weight=1)
    for part in get_parameters(model).features.ranges:
        direction = np.zeros(len(weights))
        direction[part] = rng.normal(0, 1e-6, part.stop - part.start)
        up, down = (
            -np.log(objective.compute_ratios(weights + sign * direction)).sum() for sign in (1, -1)
        )
        assert gradient @ direction == pytest.approx((up - down) / 2, rel=1e-4)
        assert gradient[part].any()


def test_gis_meets_its_constraints_without_a_prior():
    corpus = reference.generate_text_corpus(document_count=10, length=60, word_count=4)
    model = lm.train(corpus, cache=False, optimizer="gis", prior=False, iterations=1500)
    expected, observed = create_objective(model, corpus).compute_feature_counts(model.weights)
    np.testing.assert_allclose(expected, observed, atol=0.1)


def test_each_part_helps_on_topical_text(model):
    test = reference.generate_text_corpus(1, length=1300)
    rows = {row["part"]: row["perplexity"] for row in model.contributions(test).to_pylist()}
    assert (
        rows["trigram"]
        > rows["+ self-triggers"]
        > rows["+ caches"]
        == pytest.approx(model.perplexity(test))
    )


def test_one_seed_gives_one_result(train, model):
    assert np.array_equal(lm.train(train, threads=1).weights, model.weights)
    assert not np.array_equal(lm.train(train, seed=1).weights, model.weights)


def test_a_saved_model_scores_identically(model, train, working_directory):
    for saved in (model, lm.train(train, maxent=False, cache=False)):
        saved.save("model.fclm")
        np.testing.assert_array_equal(
            lm.load("model.fclm").log_probabilities(train), saved.log_probabilities(train)
        )


def test_chosen_triggers_and_their_gains(train):
    table = fc.triggers(train, per_word=1, by="pmi")
    model = lm.train(train, cache=False, triggers=table)
    test = reference.generate_text_corpus(1)
    gains = model.trigger_gains(test)
    assert sorted(gains.select([0, 1]).to_pylist(), key=str) == sorted(
        table.select([0, 1]).to_pylist(), key=str
    )
    best = int(np.abs(gains["gain"].to_numpy()).argmax())
    total_with_feature = model.log_probabilities(test).sum()
    parameters = get_parameters(model)
    parameters.weights[parameters.features.ranges.triggers][best] = 0
    assert gains["gain"][best].as_py() == pytest.approx(
        total_with_feature - model.log_probabilities(test).sum(), rel=0.2
    )


def test_token_ids_with_eos(rng):
    ids = reference.sample_zipf(rng, 2000, 20) * 1000
    model = lm.train(fc.Corpus(ids, eos=19_000), min_count=2)
    assert len(model.log_probabilities(fc.Corpus([0, 19_000, 1000, 7], eos=19_000))) == 3
    assert model.distribution([0, 1000]).sum() == pytest.approx(1)


@pytest.mark.parametrize(("texts", "min_count"), [([], 1), (["a b c"], 1), (["a b " * 50], 99)])
def test_too_small_to_train_on(texts, min_count):
    with pytest.raises(ValueError, match="too small to train on"):
        lm.train(fc.Corpus.from_documents(texts), min_count=min_count)


@pytest.mark.slow
def test_brown(brown):
    documents = [
        [word.lower() for word in document] for document in reference.decode_documents(brown)
    ]
    train, dev, test = (
        fc.Corpus.from_documents(d for i, d in enumerate(documents) if i % 10 in chosen)
        for chosen in (range(8), [8], [9])
    )
    model = lm.train(train, dev, min_count=3)
    trigram, *_, uncached, cached = model.contributions(test)["perplexity"].to_pylist()
    assert len(model.vocabulary) == 17_976
    assert trigram == pytest.approx(260.5, abs=0.5)
    assert uncached <= 188 and cached <= 172


def test_history_is_spelled_as_the_tokenizer_does(working_directory):
    model = lm.train(fc.Corpus.from_documents(["we can't go home"] * 10), maxent=False)
    model.save("model.fclm")
    for scorer in (model, lm.load("model.fclm")):
        assert scorer.tokenizer == "words"
        np.testing.assert_array_equal(
            scorer.distribution(["We", "can\u2019t"]), model.distribution(["we", "can't"])
        )


def test_invalid_scoring_arguments(model):
    with pytest.raises(TypeError, match="list of tokens"):
        model.distribution("w1 w2")
    with pytest.raises(ValueError, match="only IDs"):
        model.perplexity(fc.Corpus([0, 1, 2]))
    with pytest.raises(ValueError, match="no tokens to score"):
        model.perplexity(fc.Corpus.from_documents([""]))
    with pytest.raises(MemoryError, match="scoring 1,000 tokens"):
        model.perplexity(fc.Corpus.from_documents(["w1 " * 1000]), memory="10KB")


def test_corpus_of_another_tokenizer_is_refused(working_directory):
    Path("a.txt").write_text("To be, or not to be. " * 8)
    corpus = fc.read("a.txt", tokenizer="whitespace")
    model = lm.train(corpus, maxent=False)
    with pytest.raises(ValueError, match=r"tokenizer 'whitespace.*' and this corpus has 'words'"):
        model.perplexity(fc.read("a.txt"))
    token_lists = fc.Corpus.from_documents(reference.decode_documents(corpus))
    assert model.perplexity(token_lists) == model.perplexity(corpus)
