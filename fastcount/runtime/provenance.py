"""Records which files a result came from, so that writing it cannot overwrite one of them.

An Arrow table carries a short key in its schema metadata, which survives slicing, sorting and
filtering. The paths stay in this process, so they never reach a file that another library writes.
"""

import weakref
from pathlib import Path
from typing import cast

import pyarrow as pa

INPUTS_KEY = b"fastcount.inputs"

_inputs_by_key: dict[bytes, tuple[Path, ...]] = {}
_inputs_by_object_id: dict[int, tuple[Path, ...]] = {}


def mark_inputs[Result](result: Result, inputs: tuple[Path, ...]) -> Result:
    """Return `result`, or an equal Arrow table or schema, for which `get_inputs` gives `inputs`."""
    if not inputs:
        return result
    if not isinstance(result, pa.Table | pa.Schema):
        _inputs_by_object_id[id(result)] = inputs
        weakref.finalize(result, _inputs_by_object_id.pop, id(result), None)
        return result
    key = b"%x" % abs(hash(inputs))
    _inputs_by_key[key] = inputs
    return cast(Result, add_schema_metadata(result, INPUTS_KEY, key))


def add_schema_metadata[Result: (pa.Table, pa.Schema)](
    result: Result, key: bytes, value: bytes
) -> Result:
    """Return a table or schema that equals `result` and has one more metadata entry."""
    if isinstance(result, pa.Schema):
        return result.with_metadata({**(result.metadata or {}), key: value})
    return result.replace_schema_metadata({**(result.schema.metadata or {}), key: value})


def get_inputs(result: object) -> tuple[Path, ...]:
    """Return the files that `result` was computed from, as far as they are known."""
    if isinstance(result, pa.Table | pa.RecordBatch | pa.RecordBatchReader):
        return _inputs_by_key.get((result.schema.metadata or {}).get(INPUTS_KEY, b""), ())
    return _inputs_by_object_id.get(id(result), ())
