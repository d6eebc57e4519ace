"""Times reading the same documents from each format, against Polars' streaming split."""

import functools
import itertools

import polars as pl

import corpora
import fastcount as fc
import manual
from fastcount.runtime.instrumentation import measure_best_seconds

TEXT_CHARACTERS = 50 * 10**6
DOCUMENT_WORDS = 150
WRITERS = {
    "txt": lambda frame, path: path.write_text("\n".join(frame["text"]), "utf-8"),
    "csv": pl.DataFrame.write_csv,
    "jsonl": pl.DataFrame.write_ndjson,
    "parquet": pl.DataFrame.write_parquet,
}


@functools.cache
def build_documents(character_count):
    with open(corpora.get_large_text_path(), encoding="utf-8") as file:
        words = file.read(character_count).split()
    texts = [" ".join(batch) for batch in itertools.batched(words, DOCUMENT_WORDS, strict=False)]
    return pl.DataFrame({"id": range(len(texts)), "text": texts})


def write_input(path, suffix, character_count):
    frame = build_documents(character_count)
    if suffix in WRITERS:
        WRITERS[suffix](frame, path)
        return
    path.mkdir()
    for index, text in enumerate(frame["text"]):
        (path / f"{index:06}.txt").write_text(text, "utf-8")


def scan_with_polars(path, suffix):
    match suffix:
        case "csv":
            return pl.scan_csv(path)
        case "jsonl":
            return pl.scan_ndjson(path)
        case "parquet":
            return pl.scan_parquet(path)
        case "txt":
            return pl.scan_lines(path, name="text")
    return pl.LazyFrame({"text": [file.read_text("utf-8") for file in sorted(path.iterdir())]})


def encode_with_polars(path, suffix):
    words = pl.col("text").str.split(" ").explode().cast(pl.Categorical(pl.Categories.random()))
    return scan_with_polars(path, suffix).select(words).collect(engine="streaming")["text"]


def run(character_count=TEXT_CHARACTERS):
    rows = []
    labels = {"txt": "Text", "csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet"}
    for suffix, label in (labels | {"files": "A file for each document"}).items():
        write_file = functools.partial(write_input, suffix=suffix, character_count=character_count)
        path = corpora.get_cached_path(f"documents-{character_count}.{suffix}", write_file)
        options = {"txt": {"documents": "line"}, "files": {"format": "text"}}.get(suffix, {})
        read = functools.partial(fc.read, path, tokenizer="whitespace", **options)
        corpus, expected = read(), encode_with_polars(path, suffix)
        words = pl.Series(corpus.vocabulary.to_arrow()).gather(corpus.to_numpy())
        assert (words == expected.cast(pl.String)).all()
        seconds = measure_best_seconds(read)
        peer_seconds = measure_best_seconds(functools.partial(encode_with_polars, path, suffix), 2)
        ratio = f"{peer_seconds / seconds:.1f}x"
        rows.append([label, f"{seconds:.3f}", f"{peer_seconds:.2f}", ratio])
    header = ["Input", "fastcount (s)", "Polars (s)", "Ratio"]
    manual.publish("performance.md", "input-formats", manual.format_table(header, rows))


if __name__ == "__main__":
    run()
