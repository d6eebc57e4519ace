"""Chunking, IDs, input kinds and limits of the encoder."""

import itertools
import re
import tracemalloc
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

import fastcount as fc
from fastcount._native import strings
from fastcount._native.interner import Interner
from fastcount.runtime.batching import batch_by_size
from fastcount.text.inputs import MAX_TOKEN_BYTES, TextBatch, TextStream, TokenBatch
from support.reference import decode_documents
from support.tokenizers import create_encoder, decode_encoded_text, encode_stream, split_words

FRAGMENTS = [*"aBé字'’-。7", "e\u0301", "longer_token", " ", " ", "\n", "\r\n", "\n \n", "\r"]


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", str.split])
@pytest.mark.parametrize("seed", range(4))
def test_chunks_never_change_the_documents(tokenizer, seed, rng):
    text = "".join(rng.choice(FRAGMENTS[:11] if seed == 0 else FRAGMENTS, 3000))
    unified = re.sub(r"\r\n?", "\n", text)
    units = {
        "file": [unified],
        "line": unified.split("\n"),
        "paragraph": re.split(r"\n\s*\n", unified),
    }
    split = split_words if tokenizer == "words" else str.split
    for documents, texts in units.items():
        expected = list(filter(None, map(split, texts)))
        for memory in ("20KB", None):
            options = {"tokenizer": tokenizer, "documents": documents, "memory": memory}
            assert encode_stream(text, 61, **options) == expected
            from_rows = create_encoder(**options).encode_documents([text, "x", "y"])
            assert decode_encoded_text(from_rows) == [*expected, ["x"], ["y"]]


def test_ids_follow_frequency_then_bytes(rng):
    stems = ["", "internationalisation", "é", "abcdef", "abcdefg", "x" * 40]
    tokens = [f"{stems[n % 6]}{n % 9973:x}" * (1 + n % 5 // 4) for n in rng.zipf(1.1, 150_000)]
    counts = Counter(tokens)
    expected = sorted(counts, key=lambda word: (-counts[word], word.encode()))
    for tokenizer, threads in (("whitespace", 1), ("words", 4)):
        encoder = create_encoder(tokenizer, threads=threads, memory="32MB")
        encoded = encoder.encode_documents([" ".join(tokens)])
        assert list(encoded.vocabulary) == expected
        assert encoded.frequencies.tolist() == [counts[word] for word in expected]
        assert decode_encoded_text(encoded) == [tokens]


def test_threads_share_a_growing_vocabulary():
    words = [f"w{index}" * (1 + index % 3) for index in range(60_000)]
    encoder = create_encoder("whitespace", threads=8)
    encoder.chunk_bytes = 1 << 12
    rows = [" ".join(batch) for batch in itertools.batched(words, 500, strict=True)]
    encoded = encoder.encode_documents(row for row in rows for _ in range(3))
    assert list(encoded.vocabulary) == sorted(words)
    assert set(encoded.frequencies.tolist()) == {3}


def test_interner_distinguishes_every_length():
    words = [prefix + "\0" * length for length in range(70) for prefix in ("", "a")]
    interner = Interner()
    assert interner.intern(*strings.pack_strings(words * 2)).tolist() == [*range(len(words))] * 2
    assert interner.find(*strings.pack_strings(["b", words[-1]])).tolist() == [-1, len(words) - 1]


def test_interner_distinguishes_every_byte_and_the_padding_of_its_keys():
    padding = "".join(map(chr, range(1, 33)))
    words = ["ab" + padding[:length] for length in range(33)]
    for length in range(1, 70):
        words += ["x" * index + "y" + "x" * (length - index - 1) for index in range(length)]
    interner = Interner()
    assert interner.intern(*strings.pack_strings(words * 2)).tolist() == [*range(len(words))] * 2
    offsets, data = interner.get_buffers()
    assert [data[a:b].tobytes().decode() for a, b in itertools.pairwise(offsets)] == words


def test_short_empty_and_long_texts():
    assert encode_stream("a b") == [["a", "b"]]
    assert encode_stream("") == [[]]
    assert encode_stream("", documents="line") == []
    tokens = ["x" * 1999 + "a", "x" * 1999 + "b", "y" * 10_000]
    for tokenizer in ("words", "whitespace"):
        assert encode_stream(" ".join(tokens), tokenizer=tokenizer) == [tokens]
        assert encode_stream("\ufeffa", 1, tokenizer=tokenizer) == [["a"]]


def test_documents_may_be_texts_or_tokens():
    documents = ["Some text É.", ["Kept", "as is", "", "É", "é"], "", ("x",), [], "É"]
    assert decode_documents(fc.Corpus.from_documents(documents)) == [
        ["some", "text", "é"],
        ["Kept", "as is", "", "É", "é"],
        [],
        ["x"],
        [],
        ["é"],
    ]
    for invalid in ("one text", [3], [[3]], [b"bytes"]):
        with pytest.raises(TypeError):
            fc.Corpus.from_documents(invalid)
    with pytest.raises(ValueError, match="surrogate"):
        fc.Corpus.from_documents(["\ud83d"])


def test_a_generator_may_reuse_its_list():
    def generate_documents():
        tokens = []
        for word in "abc":
            tokens[:] = [word]
            yield tokens

    assert decode_documents(fc.Corpus.from_documents(generate_documents())) == [["a"], ["b"], ["c"]]


@pytest.mark.parametrize("memory", ["10KB", None])
def test_sources_of_every_kind(memory):
    tokens = ["A", None, "b"] * 100
    sources = [
        [TextStream("one", [b"a ", b"b"])],
        [],
        [TextBatch("rows", pa.array(["skipped", "c", None, "d e"], pa.string_view())[1:])],
        [
            TokenBatch("tagged", pa.array(tokens), np.array([0, 2, 290])),
            TokenBatch("tagged", pa.array([], pa.string()), np.array([0])),
        ],
    ]
    encoded = create_encoder(memory=memory).encode_sources(sources)
    text_documents = [["a", "b"], ["c"], [], ["d", "e"]]
    token_documents = [[], tokens[:2], tokens[2:290], tokens[290:]]
    assert decode_encoded_text(encoded) == text_documents + token_documents
    assert encoded.source_offsets.tolist() == [0, 2, 2, 5, 305]
    assert encoded.has_gaps
    assert list(encoded.vocabulary) == ["b", "A", "a", "c", "d", "e"]


@pytest.mark.parametrize("documents", ["file", "sentence"])
def test_small_files_share_a_chunk(documents):
    contents = [b"a b", b"", "\ufeffc\r".encode(), b"\nd. E"]
    sources = [[], *([TextStream("small.txt", [content])] for content in contents), []]
    encoded = create_encoder("whitespace", documents).encode_sources(sources)
    assert encoded.source_offsets.tolist() == [0, 0, 2, 2, 3, 5, 5]
    assert decode_encoded_text(encoded) == (
        [["a", "b"], [], ["c"], ["d.", "E"]]
        if documents == "file"
        else [["a", "b"], ["c"], ["d."], ["E"]]
    )
    with pytest.raises(ValueError, match=r"bad\.txt .* line 2, byte 3 "):
        create_encoder().encode_sources([*sources, [TextStream("bad.txt", [b"a\nb\xff"])]])


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", str.split])
@pytest.mark.parametrize(
    "invalid",
    [b"\xe9", b"\x80", b"\xc3", b"\xd0\xd0", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"],
)
def test_invalid_utf8_is_located(tokenizer, invalid):
    prefix = "\ufeff" + "café ok\n" * 1000
    for before, after in ((b"", b""), (b"word", b"word \xff"), (b". ", b" x" * 2000 + b"\xff")):
        content = prefix.encode() + before + invalid + after
        location = f"text.txt .* line 1001, byte {len(prefix.encode() + before)} .* --encoding"
        with pytest.raises(ValueError, match=location):
            encode_stream(content, 500, tokenizer=tokenizer, memory="100KB")


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_every_lone_high_byte_is_refused(tokenizer):
    for byte in range(0x80, 0x100):
        with pytest.raises(ValueError, match="line 1, byte 4 does not decode"):
            encode_stream(b"a b %c c d" % byte, tokenizer=tokenizer)


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", str.split])
def test_an_endless_token_is_refused_at_the_limit(tokenizer):
    blocks = itertools.chain([b"a\nb\n"], itertools.repeat(b"x" * (1 << 20)))
    encoder = create_encoder(tokenizer)
    if tokenizer == "words":
        with pytest.raises(ValueError, match="token of more than 16,777,216 bytes"):
            encoder.encode_documents([["x" * (MAX_TOKEN_BYTES + 1)]])
    with pytest.raises(ValueError, match=r"big.txt, line \d, has a token of more than 16,777,216"):
        encoder.encode_sources([[TextStream("big.txt", blocks)]])


def test_a_token_at_the_limit_is_kept():
    encoded = create_encoder("whitespace").encode_documents([("x" * MAX_TOKEN_BYTES + " ") * 2])
    assert encoded.frequencies.tolist() == [2]


@pytest.mark.parametrize("filler", [b" ", b"\n", b"-", b".", "字".encode(), b"a,"])
def test_text_without_words_or_spaces_is_streamed(filler):
    blocks = itertools.repeat(filler * (60_000 // len(filler)), 100)
    encoder = create_encoder(documents="paragraph", memory="4MB")
    tracemalloc.start()
    try:
        encoder.encode_sources([[TextStream("text.txt", blocks)]])
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 4e6


def test_memory_limits():
    with pytest.raises(MemoryError, match=r"a vocabulary of [\d,]+ words or more"):
        encode_stream(" ".join(map(str, range(50_000))), memory="1MB")
    with pytest.raises(MemoryError, match='documents="line"'):
        encode_stream("a " * 2_000_000, tokenizer=str.split, memory="20MB")


def test_batch_by_size():
    assert list(batch_by_size([1, 2, 9, 1, 1], int, 3)) == [[1, 2], [9], [1, 1]]
    assert list(batch_by_size([], int, 3)) == []
