"""Polars and DuckDB pipelines from a text to a Parquet file of pair counts with PMI.

Usage: `python pipeline_peers.py PEER TOKENIZER TEXT OUTPUT`. Each line of TEXT is a document.
The order of the output rows is unspecified.
"""

import sys

lazy import duckdb
lazy import polars as pl

DISTANCES = range(1, 6)
WORD_PATTERN = "[a-z0-9]+(?:'[a-z0-9]+)*"


def run_polars(tokenizer, text_path, output_path):
    """Number the words through a categorical cast, and count packed 64-bit keys."""
    line = pl.col("line")
    if tokenizer == "words":
        words = line.str.to_lowercase().str.extract_all(WORD_PATTERN)
    else:
        words = line.str.split(" ")
    tokens = (
        pl.scan_lines(text_path, row_index_name="document")
        .select("document", word=words)
        .explode("word")
        .filter(pl.col("word") != "")
        .with_columns(pl.col("word").cast(pl.Categorical))
        .collect(engine="streaming")
    )
    codes = tokens.select("document", code=pl.col("word").to_physical().cast(pl.UInt64)).rechunk()
    document, code = pl.col("document"), pl.col("code")
    keys = pl.concat(
        codes.lazy()
        .select(
            key=code * 2**32 + code.shift(-distance), kept=document == document.shift(-distance)
        )
        .filter("kept")
        .select("key")
        for distance in DISTANCES
    )
    # Sorting is faster than `group_by` at this number of distinct keys.
    runs = keys.select(pl.col("key").sort().rle()).unnest("key").collect(engine="in-memory")
    pairs = runs.select(
        w1=(pl.col("value") // 2**32).cast(pl.UInt32),
        w2=(pl.col("value") % 2**32).cast(pl.UInt32),
        count=pl.col("len").cast(pl.Int64),
    )

    def compute_totals(name):
        sums = pairs.lazy().group_by(name).agg(pl.sum("count")).collect(engine="streaming")
        totals = pl.zeros(codes["code"].max() + 1, eager=True).scatter(sums[name], sums["count"])
        return pl.lit(totals).gather(pl.col(name))

    expected = compute_totals("w1") * compute_totals("w2") / pairs["count"].sum()
    scored = pairs.with_columns(
        pl.col("w1", "w2").cat.to(pl.Categorical), pmi=(pl.col("count") / expected).log(2)
    )
    scored.write_parquet(
        output_path, compression="snappy", statistics=False, row_group_size=1 << 21
    )


def run_duckdb(tokenizer, text_path, output_path):
    """Pair each line's list of words with its own slices, and group the words."""
    if tokenizer == "words":
        pattern = WORD_PATTERN.replace("'", "''")
        words = f"regexp_extract_all(lower(line), '{pattern}')"
    else:
        words = "list_filter(string_split(line, ' '), lambda word: word != '')"
    pairs = " union all ".join(
        f"select unnest(words[:-{distance + 1}]) w1, unnest(words[{distance + 1}:]) w2 "
        f"from documents where len(words) > {distance}"
        for distance in DISTANCES
    )
    connection = duckdb.connect(config={"preserve_insertion_order": False})
    connection.execute(
        f"""create table documents as select {words} words from read_csv(
            $path, columns={{'line': 'varchar'}}, header=false, auto_detect=false,
            delim='\x01', quote='', escape='')""",
        {"path": text_path},
    )
    connection.execute(
        f"create table counts as select w1, w2, count(*) count from ({pairs}) group by all"
    )
    connection.sql(
        """select w1, w2, count,
            log2(count * (select sum(count)::double from counts) / w1_total / w2_total) pmi
        from counts
        join (select w1, sum(count)::double w1_total from counts group by w1) using (w1)
        join (select w2, sum(count)::double w2_total from counts group by w2) using (w2)"""
    ).write_parquet(output_path)


PIPELINES = {"Polars": run_polars, "DuckDB": run_duckdb}

if __name__ == "__main__":
    peer, *arguments = sys.argv[1:]
    PIPELINES[peer](*arguments)
