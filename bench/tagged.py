"""Times reading CoNLL-U against the `conllu` package.

The treebank has the tokens of the large text, with generated annotations of a typical length.
"""

import functools
import itertools
import re
import zlib

import conllu

import corpora
import fastcount as fc
import manual
from fastcount.runtime.instrumentation import measure_best_seconds

TOKEN_COUNT = 1_000_000
SENTENCE_TOKENS = 20
ANNOTATIONS = [
    ("NOUN", "NN", "Number=Sing", "obj"),
    ("VERB", "VBD", "Mood=Ind|Tense=Past|VerbForm=Fin", "root"),
    ("ADJ", "JJ", "Degree=Pos", "amod"),
    ("DET", "DT", "Definite=Def|PronType=Art", "det"),
    ("ADP", "IN", "_", "case"),
]


def format_sentence(number, forms):
    lines = [f"# sent_id = {number}", f"# text = {' '.join(forms)}"]
    for word_id, form in enumerate(forms, 1):
        upos, xpos, features, relation = ANNOTATIONS[zlib.crc32(form.encode()) % len(ANNOTATIONS)]
        lemma = form.lower().removesuffix("s") or form
        if word_id == 5 and number % 4 == 0:
            lines.append("\t".join(["5-6", "multiword", *"_" * 8]))
        head = str(word_id - 1)
        lines.append(
            "\t".join([str(word_id), form, lemma, upos, xpos, features, head, relation, "_", "_"])
        )
    return "\n".join(lines) + "\n\n"


def write_treebank(path, token_count):
    with open(corpora.get_large_text_path(), encoding="utf-8") as text:
        tokens = (token for line in text for token in re.findall(r"\w+|[^\w\s]", line))
        sentences = itertools.batched(
            itertools.islice(tokens, token_count), SENTENCE_TOKENS, strict=False
        )
        path.write_text("".join(itertools.starmap(format_sentence, enumerate(sentences))), "utf-8")


def read_with_conllu(path, attribute, fields):
    with open(path, encoding="utf-8") as file:
        return [
            [token[attribute] for token in sentence if isinstance(token["id"], int)]
            for sentence in conllu.parse_incr(file, fields=fields)
        ]


def run(token_count=TOKEN_COUNT):
    write_file = functools.partial(write_treebank, token_count=token_count)
    path = corpora.get_cached_path(f"treebank-{token_count}.conllu", write_file)
    rows = []
    # The peer is fastest when it parses only the fields up to the attribute.
    for attribute, fields in (("form", ["id", "form"]), ("lemma", ["id", "form", "lemma"])):
        read_with_peer = functools.partial(read_with_conllu, path, attribute, fields)
        corpus = fc.read(path, attribute=attribute, tokenizer="whitespace")
        assert list(corpus.iter_documents()) == read_with_peer()
        peer_seconds = measure_best_seconds(read_with_peer, repeats=1)
        for tokenizer in ("whitespace", "words"):
            read = functools.partial(fc.read, path, attribute=attribute, tokenizer=tokenizer)
            seconds = measure_best_seconds(read)
            ratio = f"{peer_seconds / seconds:.0f}x"
            rows.append([attribute, tokenizer, f"{seconds:.3f}", f"{peer_seconds:.2f}", ratio])
    header = ["Attribute", "Tokenizer", "fastcount (s)", "conllu (s)", "Ratio"]
    manual.publish("performance.md", "tagged", manual.format_table(header, rows))


if __name__ == "__main__":
    run()
