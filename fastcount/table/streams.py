"""Tables as Arrow streams."""

import weakref
from collections.abc import Iterator

import pyarrow as pa

from fastcount.table.export import BatchExporter
from fastcount.table.results import mark_result

# The exporter of each stream that is still unread, so that `fc.write` can save it with its totals.
_unread_streams: weakref.WeakKeyDictionary[pa.RecordBatchReader, BatchExporter]
_unread_streams = weakref.WeakKeyDictionary()


def open_stream(exporter: BatchExporter) -> pa.RecordBatchReader:
    """Return a reader of the batches of `exporter`. Dropping the reader frees its buffers."""

    def iter_batches() -> Iterator[pa.RecordBatch]:
        # The reader holds this generator from C++, where the garbage collector cannot see a
        # cycle, so the generator must keep no strong reference to the reader.
        _mark_as_read(reader_reference)
        yield from exporter.iter_batches()

    metadata = exporter.source.metadata
    schema = mark_result(exporter.schema, metadata.codebook, metadata.inputs)
    reader = pa.RecordBatchReader.from_batches(schema, iter_batches())
    reader_reference = weakref.ref(reader)
    _unread_streams[reader] = exporter
    return reader


def _mark_as_read(reader_reference: weakref.ref[pa.RecordBatchReader]) -> None:
    if (reader := reader_reference()) is not None:
        del _unread_streams[reader]


def get_unread_exporter(result: object) -> BatchExporter | None:
    """Return the exporter behind `result` if it is a stream from `open_stream` that is unread."""
    return _unread_streams.get(result) if isinstance(result, pa.RecordBatchReader) else None
