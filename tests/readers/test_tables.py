"""CSV, TSV, JSON and Parquet."""

import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastcount as fc
from fastcount.readers import delimited, delimited_header, json_records, record_buffer
from support.writers import read_content, read_documents, write_files

ROWS = [["one", "two"], ["say", "hi", "there"]]


def keep_whole(text):
    return [text]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,Text,author\n1,"one, two",x\n2,"say ""hi""\nthere",y\n'),
        ("a.csv", "\ufeffsep=;\r\nid;text\r\n1;one, two\r\n;\r\n2;say hi there;\r\n"),
        ("a.csv", 'My export\n\nid, text\n1, one two\n2, "say hi, there"'),
        ("a.csv", "Survey results\n\nid,remark\n1,one two\n2,say hi there\n"),
        ("a.csv", "Survey results\nid,remark\n1,one two\n2,say hi there\n"),
        ("a.csv", "Survey results,,\n,,\nid,remark,n\n1,one two,3\n2,say hi there,NA\n"),
        ("a.csv", "Survey, wave two\n\nid;remark\n1;one, two\n2;say hi, there\n"),
        ("a.csv", "Exported,2024-01-02\nBy,me\n\nid,text\n1,one two\n2,say hi there\n"),
        ("a.csv", "Item,,Scores,\nid,text,a,b\n1,one two,1,2\n2,say hi there,3,4\n"),
        ("a.csv", "day,remark,n\n2 Jan 2024,one two,#DIV/0!\nMay 3 2024,say hi there,1\n"),
        ("a.csv", "# a comment, with a comma\nid|text\r1|one two\r2|say hi there\r"),
        ("a.csv", "text\none, two\nsay hi, there\n"),
        ("a.csv", "Customer reviews\n\nreview_text\none two\nsay hi there\n"),
        ("a.csv", ",review\n0,one two\n1,say hi there\n"),
        ("a.csv", "id,text\n1,one two\n\ufeffid,text\n2,say hi there\n"),
        ("a.tsv", 'id\ttext\n1\t"one two\n2\tsay hi there"\n'),
        ("a.tsv", 'id\ttext\n1\t"one" two\n2\t"say\nhi ""there"""\n'),
        ("a.tsv", 'text\n"one" two\nsay hi, there\n'),
        ("a.jsonl", '{"id": 1, "TEXT": "one two"}\n\n{"TEXT": "say\\u0020hi\\nthere", "x": "y"}'),
        ("a.jsonl", '{"n": null, "body": "one two"}\r{"n": 3, "body": "say hi there"}\r'),
        ("a.json", '[\n{"body": "one two"},\n{"body": "say hi there"}]'),
        ("a.json", '{\n "text": "one two"\n}\n{\n "text": "say hi there"\n}\n'),
    ],
)
def test_table_layouts(name, content):
    assert read_content(content, name) == ROWS
    assert read_content(gzip.compress(content.encode()), f"{name}.gz") == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "title,body\nx,y\n", "'title', 'body' with --column"),
        ("a.csv", "id,type,body\n1,image,a cat\n2,text,hello\n", "of 'type', 'body' with"),
        ("a.csv", "by,type,body\nann,image,cat\n\nbob,text,hello\n", "'type', 'body' with"),
        ("a.csv", "id,by,body\n" + "1,ann,\n" * 300 + "2,bob,late\n", "of 'by', 'body' with"),
        ("a.csv", "id,date\n1,2024-01-02T10:00Z\n", "no column 'text'"),
        ("a.csv", "Text\nid,remark\n1,one two\n", "could be a title or the name"),
        ("a.csv", "text,text\na,b\n", "two columns named 'text'"),
        ("a.csv", "id,text\n1,one, two\n", "line 2: 3 fields"),
        ("a.csv", "id,text\r\n1,one\r\ntwo\r\n", "line 3: 1 field under"),
        ("a.csv", 'id,text\n1,ok\n2,"never closed\n3,x\n', "line 3: a double quote"),
        ("a.csv", "1,this is not a header\n2,at all\n", "no header"),
        ("a.csv", "good movie\nbad movie\n", "no header"),
        ("a.csv", "excellent\nbad movie\n", "no header"),
        ("a.csv", "good movie,1\nbad movie,0\n", "no header"),
        ("a.csv", b"id,text\n1,ok\n2,caf\xe9\n", "line 3, byte 18 does not decode"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2 is not JSON"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}', "line 2, has no column 'text'"),
        ("a.jsonl", '{"text": "a"}\n[1]', "line 2: .* is not an object"),
        ("a.jsonl", '{"text": "\\ud83d"}', "surrogate"),
        ("a.jsonl", '{"by":"ann lee","body":null}\n{"by":"bo","body":"a"}', "'by', 'body' with"),
        ("a.jsonl", '{"by":"ann lee","body":null}\n', "'by', 'body' with"),
        ("a.jsonl", '{"by":"ann"}\n' * 2000 + '{"by":"bo","body":"a"}', "'by', 'body' with"),
        ("a.json", '{"version": "v2", "data": [{"text": "a"}]}', "'version', 'data' with"),
        ("a.json", '[{"text": "a"},\n{"text": "b"}', "ends inside a JSON array"),
        ("a.json", '[{"text": "a"},\n{"text" "b"}]', "line 2 is not JSON"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_ambiguous_or_malformed_table(name, content, message, run_cli):
    with pytest.raises(ValueError, match=message):
        read_content(content, name)
    assert name in run_cli(f"count {name}", status=1).stderr


def test_column_argument_resolves_ambiguity():
    assert read_content("excellent\nbad movie\n", "a.csv", column="excellent") == [["bad", "movie"]]
    content = "id,type,body\n1,image,a cat\n2,text,hello\n"
    assert read_content(content, "a.csv", column="body") == [["a", "cat"], ["hello"]]
    with pytest.raises(ValueError, match="no column 'text'"):
        fc.read("a.csv", column="text")


def test_omitted_key_is_an_empty_document():
    content = '{"id": "a"}\n{"id": "b", "text": "c"}\n{}\n'
    assert read_content(content, "a.jsonl") == [[], ["c"], []]


def test_column_that_is_numeric_after_the_sample_is_not_ambiguous():
    content = "id,remark,score\n" + "1,a,\n" * 300 + "2,b,1e3\n3,c,2\n"
    assert read_content(content, "a.csv") == [["a"]] * 300 + [["b"], ["c"]]


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", ""), ("a.csv", "text\n"), ("a.json", "[]")]
)
def test_table_without_rows(name, content):
    assert read_content(content, name) == []


def format_table(name, texts, line_end):
    records = [{"id": index, "text": text, "note": text[::-1]} for index, text in enumerate(texts)]
    if name == "a.json":
        return json.dumps(records, indent=1, ensure_ascii=False).replace("\n", line_end)
    if name == "a.jsonl":
        return "".join(json.dumps(record, ensure_ascii=False) + line_end for record in records)
    output = io.StringIO()
    delimiter = "\t" if name == "a.tsv" else ","
    writer = csv.DictWriter(output, records[0], delimiter=delimiter, lineterminator=line_end)
    writer.writeheader()
    writer.writerows(records)
    return output.getvalue()


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.json"])
@pytest.mark.parametrize("seed", range(6))
def test_values_are_unchanged_wherever_blocks_end(name, seed, rng, monkeypatch):
    for module in (delimited, delimited_header, json_records):
        monkeypatch.setattr(module, "SAMPLE_BYTES", 400)
    monkeypatch.setattr(json_records, "MIN_ARROW_BYTES", 100 * (seed % 2))
    parts = ["a", "é", "字", " ", ",", ";", '"', '""', "\\", "\n", "\r\n", "\r", "}", "\u2028"]
    texts = ["x" + "".join(rng.choice(parts, rng.integers(12))) for _ in range(60)]
    texts[7] = " starts with a space"
    content = format_table(name, texts, ["\n", "\r\n", "\r"][seed % 3])
    for memory in ("30KB", None):
        documents = read_content(content, name, tokenizer=keep_whole, memory=memory)
        assert documents == [[text] for text in texts]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "cut', "is not JSON"),
        ('{"text": "a"', "is not JSON"),
        ('{"text": "\\udc00"}', "has half of a surrogate"),
        ('{"other": "a"}', ", has no column"),
        ('{"text": ["a"]}', ": 'text' is not text"),
    ],
)
def test_error_in_a_large_json_block_has_its_line(line, message):
    with pytest.raises(ValueError, match=f"line 2001 ?{message}"):
        read_content('{"text": "a b"}\n' * 2000 + line, "a.jsonl")


def test_line_ends_reach_a_hugging_face_tokenizer(run_cli):
    vocabulary = {"?": 0, "a\r\nb": 1, "a\nb": 2}
    model = {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"}
    write_files({"tokenizer.json": json.dumps({"version": "1.0", "model": model})})
    write_files({"a.csv": 'text\r\n"a\r\nb"\r\n', "a.jsonl": '{"text": "a\\r\\nb"}'})
    pq.write_table(pa.table({"text": ["a\r\nb"]}), "a.parquet")
    run_cli("encode a.csv a.jsonl a.parquet --tokenizer tokenizer.json -o a.fc")
    assert fc.read("a.fc").to_numpy().tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.csv", 'text\n"'), ("a.jsonl", '{"text":"a"}\n"'), ("a.json", '[\n{"a":"')],
)
def test_row_limits(name, start, monkeypatch):
    write_files({name: start + "a b " * 600_000})
    with pytest.raises(MemoryError, match=r"line 2: a row of .* raise memory="):
        fc.read(name, memory="10MB")
    monkeypatch.setattr(record_buffer, "MAX_ROW_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="line 2: a row exceeds the limit of 1 MiB"):
        fc.read(name)


def test_rows_are_divided_into_sentences():
    content = 'text\n"One two. Say hi\nthere."\n'
    assert read_content(content, "a.csv", documents="sentence") == ROWS


@pytest.mark.parametrize(
    "data_type", [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())]
)
def test_parquet_text(data_type):
    body = pa.array(["one two", None, "say hi there"]).cast(data_type)
    pq.write_table(pa.table({"title": ["x", "y", "z"], "body": body, "n": [1, 2, 3]}), "a.parquet")
    assert read_documents("a.parquet", column="body") == [ROWS[0], [], ROWS[1]]
    with pytest.raises(ValueError, match="'title', 'body' with --column"):
        fc.read("a.parquet")
    with pytest.raises(ValueError, match="column 'n' has type int64"):
        fc.read("a.parquet", column="n")


def test_parquet_token_lists_are_kept():
    pq.write_table(pa.table({"tokens": [["New York", "."], None, ["x"]]}), "a.parquet")
    assert read_documents("a.parquet") == [["New York", "."], [], ["x"]]


def test_saved_counts_are_not_a_corpus():
    fc.count(fc.Corpus([1, 2])).save("a.parquet")
    with pytest.raises(ValueError, match=r"a\.parquet is a table of counts"):
        fc.read("a.parquet")
