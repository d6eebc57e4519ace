"""Follows the lists of files that Hugging Face `datasets` and Dask write beside their shards.

Both libraries leave old shards in a directory that they write again, and read only listed ones.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

lazy import pyarrow.parquet as pq

from fastcount.readers.input_files import InputFile
from fastcount.runtime import files
from fastcount.runtime.errors import MissingFileError
from fastcount.runtime.validation import get_field

DATASET_MANIFEST = "state.json"
SPLITS_MANIFEST = "dataset_dict.json"
PARQUET_MANIFEST = "_metadata"


def find_unlisted_files(candidates: list[InputFile]) -> Iterator[str]:
    """Yield the Arrow and Parquet files that a manifest covers and does not list.

    A manifest that is not a candidate itself applies only to the matches of a glob, and only if
    it lists one of them.
    """
    shards = [f for f in candidates if f.kind == "arrow" and not f.name.endswith(PARQUET_MANIFEST)]
    candidate_paths = {file.path for file in candidates}
    manifest_names = (DATASET_MANIFEST, SPLITS_MANIFEST, PARQUET_MANIFEST)
    manifest_paths = {file.path for file in candidates if file.name in manifest_names}
    for directory in {file.directory for file in shards}:
        manifest_paths.update(os.path.join(directory, name) for name in manifest_names)
    for manifest_path in sorted(filter(os.path.isfile, manifest_paths)) if shards else ():
        covered = [file for file in shards if _is_covered(file, manifest_path)]
        listed = _read_manifest(manifest_path) if covered else None
        if not listed:
            continue
        unlisted = [f for f in covered if f.path not in listed and f.directory not in listed]
        if manifest_path in candidate_paths:
            _validate_listed_paths(manifest_path, listed)
            yield from (file.path for file in unlisted)
        elif len(unlisted) < len(covered):
            yield from (file.path for file in unlisted if not file.is_named)


def _is_covered(file: InputFile, manifest_path: str) -> bool:
    """Return whether the manifest would list the file if its writer had just written it."""
    directory, name = os.path.split(manifest_path)
    if name == DATASET_MANIFEST:
        return file.suffix == ".arrow" and file.directory == directory
    if name == SPLITS_MANIFEST:
        is_in_subdirectory = file.directory != directory
        return is_in_subdirectory and os.path.dirname(file.directory) == directory
    return file.suffix != ".arrow" and file.path.startswith(os.path.join(directory, ""))


def _read_manifest(path: str) -> set[str] | None:
    """Return the listed files or directories, or None if the file is not a manifest."""
    directory, name = os.path.split(path)
    with files.translate_parse_errors(path, "a list of shards", RecursionError):
        if name == PARQUET_MANIFEST:
            metadata = pq.read_metadata(path)
            row_groups = map(metadata.row_group, range(metadata.num_row_groups))
            entries = [group.column(0).file_path for group in row_groups if group.num_columns]
        else:
            content = json.loads(Path(path).read_bytes())
            key = "_data_files" if name == DATASET_MANIFEST else "splits"
            if not isinstance(content, dict) or key not in content:
                return None
            entries = get_field(content, key, list)
            if name == DATASET_MANIFEST:
                entries = [get_field(entry, "filename", str) for entry in entries]
    return {os.path.join(directory, os.path.normpath(str(entry))) for entry in entries if entry}


def _validate_listed_paths(manifest_path: str, listed: set[str]) -> None:
    for path in sorted(listed):
        if not os.path.exists(path):
            raise MissingFileError(
                f"{manifest_path} lists {path}, which does not exist; restore it, "
                "or choose the remaining shards with a glob"
            )
