"""Writes count tables: as one file, or as the files of a dataset directory."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from fastcount.formats import writers
from fastcount.formats.writers import CountTableLayout
from fastcount.runtime import files
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.resources import Resources
from fastcount.table.export import BatchExporter
from fastcount.table.marginals import Marginals
from fastcount.table.memory_source import MemorySource
from fastcount.table.source import TableMetadata
from fastcount.table.table_header import TableHeader, encode_header

DATASET_METADATA = "_common_metadata"
ROW_GROUP_MEMORY_FRACTION = 1 / 8  # the source of the rows uses the rest


def save_table(exporter: BatchExporter, path: files.PathLike) -> int:
    """Write a table in the format of the extension, and return the number of rows."""
    source = exporter.source
    threads = source.resources.threads
    output_format = writers.infer_format(files.validate_output_path(path, source.metadata.inputs))
    if output_format not in writers.LOADABLE_FORMATS:
        return writers.write_batches(exporter.schema, exporter.iter_batches(), path, threads)
    exporter = exporter.with_storage_columns()
    header = TableHeader(source.metadata, source.get_marginals(), source.get_frequencies())
    layout = _create_layout(header, source.resources)
    batches = _iter_blocks(exporter) if output_format == "parquet" else exporter.iter_batches()
    return writers.write_batches(exporter.schema, batches, path, threads, layout)


def _iter_blocks(exporter: BatchExporter) -> Iterator[pa.RecordBatch]:
    """Yield a batch for each block. The Parquet writer regroups rows without copying them."""
    source = exporter.source
    if isinstance(source, MemorySource):
        return source.map_blocks(exporter.build_batch)
    return source.map_blocks(lambda block: exporter.build_batch(block.copy()))


def _create_layout(header: TableHeader | None, resources: Resources) -> CountTableLayout:
    metadata, buffers = ({}, []) if header is None else encode_header(header, resources.threads)
    return CountTableLayout(metadata, buffers, resources.take_fraction(ROW_GROUP_MEMORY_FRACTION))


def write_part(
    path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch], resources: Resources
) -> int:
    """Write batches of `BatchExporter(..., for_storage=True)` as one Parquet file of a dataset."""
    layout = _create_layout(None, resources)
    return writers.write_batches(schema, batches, path, resources.threads, layout)


def write_dataset_metadata(
    directory: Path,
    schema: pa.Schema,
    metadata: TableMetadata,
    marginals: Marginals,
    frequencies: Int64Array | None,
    part_names: list[str],
) -> None:
    """Write the Parquet file, without rows, that makes the parts of a directory one table."""
    header = TableHeader(metadata, marginals, frequencies, part_names)
    layout = _create_layout(header, Resources.from_arguments(threads=1))
    writers.write_batches(schema, [], directory / DATASET_METADATA, 1, layout, "parquet")
