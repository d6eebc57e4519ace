"""Corpora and models that were made under the first rules of the "words" tokenizer."""

import numpy as np

import fastcount as fc
from fastcount.corpus.retokenize import match_tokenizer_rules
from fastcount.runtime.resources import Resources
from fastcount.text.tokenizer_config import TokenizerConfig
from support.reference import decode_documents

RULES_1 = TokenizerConfig.from_label("words")
TEXTS = ["The U.S. has 1,000 of the 3.14", "", "novel·la and the end"] * 9


def test_words_are_split_as_the_old_rules_split_text():
    resources = Resources.from_arguments()
    old = fc.Corpus.from_documents(TEXTS, RULES_1).prune(stopwords=["of"])
    new = fc.Corpus.from_documents(TEXTS).prune(stopwords=["of"])
    assert decode_documents(new) != decode_documents(old)
    assert decode_documents(match_tokenizer_rules(new, RULES_1, resources)) == decode_documents(old)
    assert match_tokenizer_rules(old, RULES_1, resources) is old


def test_an_old_corpus_keeps_its_rules_when_saved(tmp_path):
    fc.Corpus.from_documents(["İki ﬁsh fish"], RULES_1).save(tmp_path / "old.fc")
    corpus = fc.read(tmp_path / "old.fc")
    assert corpus.tokenizer == "words"
    assert (fc.count(corpus)["İKI", "ﬁSH"], fc.count(corpus)["İKI", "FISH"]) == (1, 0)


def test_an_old_model_scores_new_text_by_its_own_rules():
    old, new = fc.Corpus.from_documents(TEXTS, RULES_1), fc.Corpus.from_documents(TEXTS)
    model = fc.lm.train(old)
    np.testing.assert_array_equal(model.log_probabilities(new), model.log_probabilities(old))
    assert fc.cross_entropy(old, new, [1]).equals(fc.cross_entropy(old, old, [1]))
