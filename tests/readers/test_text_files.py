"""Compression, encodings, and content that is not prose."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
from compression import zstd

import pytest

import fastcount as fc
from support.markers import requires_linux
from support.writers import format_conllu_line, read_content, read_documents, write_files

CODECS = [gzip, bz2, lzma, zstd]


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("memory", [None, "30KB"])
def test_concatenated_streams(codec, memory):
    streams = [codec.compress(b"a b " * 64), codec.compress(b""), codec.compress(b"c")]
    assert read_content(b"".join(streams) + bytes(4), memory=memory) == [["a", "b"] * 64 + ["c"]]


@pytest.mark.parametrize("codec", CODECS)
def test_damaged_stream(codec, run_cli):
    stream = codec.compress(b"a b c d e f g" * 99)
    for content in (stream[:-9], stream + b"?" + stream[1:], stream + stream[:2], stream + b"x"):
        with pytest.raises(ValueError, match=r"text\.txt is a damaged or truncated"):
            read_content(content)
    assert "damaged" in run_cli("count text.txt", status=1).stderr


def compress_with_long_window(data):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(data) + compressor.flush()


def test_zstd_with_a_long_window(run_cli):
    content = compress_with_long_window(b"a b " * 5)
    assert read_content(content, "a.zst", memory="1MB") == [["a", "b"] * 5]
    assert "10 tokens" in run_cli("count a.zst").stderr
    with pytest.raises(MemoryError, match=r"the zstd window of a\.zst needs 4\.3GB"):
        read_content(compress_with_long_window(b" " * 10_000_000), "a.zst", memory="16MB")


def test_encodings():
    assert read_content("\ufeffžlutý", tokenizer="whitespace") == [["žlutý"]]
    for encoding in ("cp1250", "utf-16", "utf-16-be", "utf-8-sig"):
        content = "žlutý kůň".encode(encoding)
        assert read_content(content, encoding=encoding) == [["žlutý", "kůň"]]
        table = "id;text\r\n1;žlutý kůň".encode(encoding)
        assert read_content(table, "a.csv", encoding=encoding) == [["žlutý", "kůň"]]
    with pytest.raises(ValueError, match=r"text\.txt .* line 2, byte 6 .* --encoding"):
        read_content("ok\ncafé!".encode("cp1252"))
    with pytest.raises(ValueError, match=r"not ascii text: line 2, byte 6 "):
        read_content("ok\ncafé!", encoding="ascii")
    with pytest.raises(ValueError, match="does not decode"):
        read_content("café".encode()[:-1])
    for encoding in ("rot13", "nothing", 8):
        with pytest.raises(ValueError, match="unknown encoding"):
            read_content("a", encoding=encoding)


def test_function_gets_whole_documents():
    content = "a b\r\nc\r\n\r\n d\r\n"
    documents = read_content(content, tokenizer=lambda text: [text], documents="paragraph")
    assert documents == [["a b\nc"], [" d"]]


def build_tar_archive():
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    return output.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.4 a", "a PDF"),
        (b"\x89FCMODEL", "a language model"),
        (b"PK\3\4a", "zip"),
        (b"a\0b\0", "NUL"),
        (build_tar_archive(), "a tar archive"),
    ],
    ids=["pdf", "model", "zip", "utf-16", "tar"],
)
def test_binary_files_are_not_prose(content, message):
    with pytest.raises(ValueError, match=message):
        read_content(content)


@pytest.mark.parametrize(
    ("name", "content", "description"),
    [
        ("a.txt", "\ufeff<!DOCTYPE html><p>a b</p>", "HTML or XML"),
        ("a", '\n<?xml version="1.0"?>\n<a>b</a>', "HTML or XML"),
        ("a.txt", "<p>a b<p>c", "HTML or XML"),
        ("a.txt", "<TEI>\n<text>a b", "HTML or XML"),
        ("a.txt", "<title>a b</title>", "HTML or XML"),
        ("wiki_00", '<doc id="1" title="A">\nA b c\n</doc>', "HTML or XML"),
        ("a.html", "a <b>c</b>", "HTML or XML"),
        ("a.txt", "1\r\n00:00:01,000 --> 00:00:02,000\r\na b\r\n", "a subtitle file"),
        ("a.txt", "WEBVTT\n\n00:01.000 --> 00:02.000\na b", "a subtitle file"),
        ("a.srt", "a b", "a subtitle file"),
        ("a.txt", "{\\rtf1 a b}", "RTF"),
        ("a.txt", '{"text": "a b"}\n', "JSON"),
        ("a.conll", "# text = a\n" + format_conllu_line(1, "a"), "CoNLL-U"),
        ("a.txt", '<doc id="1">\n<s>\na\tDT\ta\n', "a vertical file"),
    ],
)
def test_structured_text_is_refused_unless_format_is_text(name, content, description, run_cli):
    with pytest.raises(ValueError, match=f'{name} is {description}, not prose.*format="text"'):
        read_content(gzip.compress(content.encode()), name)
    assert read_documents(name, format="text", tokenizer="whitespace") == [
        content.removeprefix("\ufeff").split()
    ]
    assert description in run_cli(f"count {name}", status=1).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "<s> the cat </s>\n<s> a dog </s>"),
        ("a.txt", " <unk> <unk> said N years"),
        ("a.txt", "<ratio> <action> are arguments"),
        ("a.txt", '{"a": 1} is an object'),
        ("a.txt", "<|endoftext|> a b"),
        ("a.txt", "<ann> hello\n<bob> hello"),
        ("a.txt", "Good film.<br /><br />Good cast."),
        ("a.txt", "1\nIn the beginning"),
        ("a.txt", "[Exit] {aside}"),
        ("README.md", '<p align="center">Title</p>'),
    ],
)
def test_prose_that_resembles_a_format(name, content):
    assert read_content(content, name, tokenizer="whitespace") == [content.split()]


@pytest.mark.parametrize(
    ("flags", "content"),
    [
        ("", gzip.compress(b"a b")),
        ("--input-format csv", "id,text\n1,a b\n"),
        ("--input-format jsonl", '{"text": "a b"}\n'),
        ("--column body", '{"body": "a b"}\n'),
        ("--column body", "id\tbody\n1\ta b\n"),
        ("--input-format conllu", format_conllu_line(1, "a") + format_conllu_line(2, "b")),
        ("--input-format vertical", "a\tX\nb\tX\n"),
    ],
    ids=["gzip", "csv", "jsonl", "json by column", "tsv by column", "conllu", "vertical"],
)
def test_standard_input(flags, content, run_cli):
    rows = run_cli(f"count - {flags}", stdin=content).rows
    assert [(row["w1"], row["w2"]) for row in rows] == [("a", "b")]


def test_many_files_of_mixed_sizes(rng):
    documents = [[f"w{index}"] * rng.choice([0, 1, 9, 400]) for index in range(300)]
    write_files({f"{index:03}.txt": " ".join(words) for index, words in enumerate(documents)})
    assert read_documents(".", threads=2) == read_documents(".", memory="1MB") == documents


@requires_linux
def test_pipe_is_read_once():
    read_descriptor, write_descriptor = os.pipe()
    with open(read_descriptor, "rb"):
        with open(write_descriptor, "wb") as writer:
            writer.write(b"a b")
        assert read_documents(f"/dev/fd/{read_descriptor}") == [["a", "b"]]


def test_progress_reaches_one():
    write_files({"a.txt": "a b " * 100, "b.csv": "text\nc d\n"})
    reports = []
    fc.read(".", progress=lambda stage, fraction: reports.append((stage, fraction)))
    fractions = [fraction for stage, fraction in reports if stage == "Reading"]
    assert fractions == sorted(fractions)
    assert fractions[0] < fractions[-1] == 1
