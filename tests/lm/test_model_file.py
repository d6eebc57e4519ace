import json
from pathlib import Path

import numpy as np
import pytest

import fastcount as fc
from fastcount import lm
from fastcount.lm import model_file

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIXTURE_PATHS = {version: FIXTURES / f"model-v{version}.fclm" for version in (1, 2)}


@pytest.fixture(scope="module")
def corpus():
    return fc.Corpus.from_documents(["to be or not to be"] * 8)


@pytest.mark.parametrize("version", FIXTURE_PATHS)
def test_every_version_scores_as_when_it_was_saved(version, corpus, working_directory):
    path = FIXTURE_PATHS[version]
    assert f'"version": {version}'.encode() in path.read_bytes()
    expected = json.loads(path.with_suffix(".json").read_text())
    lm.load(path).save("copy.fclm")
    for model in (lm.load(path), lm.load("copy.fclm")):
        assert model.log_probabilities(corpus)[:6] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("trigram_w1", lambda array: array + 1000, "'trigram_w1' has values outside"),
        ("trigram_w2", np.zeros_like, "suffix of an n-gram is missing"),
        ("bigram_w1", np.flip, "not in ascending order"),
        ("weights", lambda array: array[:-1], "'weights' has [0-9]+ elements instead of"),
        ("classes", lambda array: array.astype(np.int64), "'classes' of type int32"),
        ("cache_weights", np.zeros_like, "do not sum to 1"),
    ],
)
def test_inconsistent_arrays_are_refused(name, change, message, working_directory):
    header, saved = model_file.MODEL_FORMAT.read(FIXTURE_PATHS[2])
    fields = {field: header[field] for field in ("codes", "tokenizer")}
    model_file.MODEL_FORMAT.write(Path("a.fclm"), fields, saved | {name: change(saved[name])})
    with pytest.raises(ValueError, match=message):
        lm.load("a.fclm")


def test_save_refuses_to_overwrite_the_training_text(working_directory):
    Path("book.txt").write_text("to be or not to be " * 8)
    with pytest.raises(ValueError, match="is also an input"):
        lm.train(fc.read("book.txt"), maxent=False).save("book.txt")


def test_version_1_splits_words_by_its_own_tokenizer_rules():
    model = lm.load(FIXTURE_PATHS[1])
    joined, split = (fc.Corpus.from_documents([text]) for text in ("to 3.14 be", "to 3 14 be"))
    np.testing.assert_array_equal(model.log_probabilities(joined), model.log_probabilities(split))
    assert len(lm.load(FIXTURE_PATHS[2]).log_probabilities(joined)) == 3
