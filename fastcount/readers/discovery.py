"""Expands paths, directories and globs into the files to read and the files to skip."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fastcount.readers import companions
from fastcount.readers.input_files import STANDARD_INPUT, InputFile, classify_file
from fastcount.readers.options import ReadOptions
from fastcount.runtime import files
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError, MissingFileError
lazy from fastcount.readers import id_files

type SourceOption = files.PathLike | Iterable[files.PathLike]

WINDOWS_HIDDEN_FILES = frozenset({"thumbs.db", "desktop.ini"})


class FileSelection(NamedTuple):
    files: list[InputFile]
    skipped_paths: list[str]


def select_files(source: SourceOption, options: ReadOptions) -> FileSelection:
    """Return the files of a source in order. There is at least one to read."""
    candidates: list[InputFile] = []
    hidden_paths: list[str] = []
    for entry in _list_entries(source):
        paths, is_named = _expand_entry(entry, hidden_paths)
        has_dtype = options.dtype is not None
        candidates += [classify_file(path, is_named, options.format, has_dtype) for path in paths]
    candidates = _replace_indexes_by_shards(candidates)
    skipped = companions.find_companions(candidates, options.list_auxiliary_paths())
    if options.dtype is not None:
        skipped |= _find_text_beside_ids([f for f in candidates if f.path not in skipped])
    selected = [file for file in candidates if file.path not in skipped]
    return FileSelection(selected, sorted([*hidden_paths, *skipped]))


def _list_entries(source: SourceOption) -> list[str]:
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, bytes) or not isinstance(source, Iterable) or hasattr(source, "read"):
        raise InvalidTypeError(
            f"source must be a path, a directory, a glob or a list, not {type(source).__name__}"
        )
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns"):
        raise InvalidTypeError("fc.read takes paths; use fc.Corpus.from_documents for a table")
    entries = list(source)
    if not entries or any(isinstance(entry, str) and not entry for entry in entries):
        raise InvalidValueError("no files were given; name a file, a directory or a glob")
    return [str(files.to_path(entry)) for entry in entries]


def _expand_entry(entry: str, hidden_paths: list[str]) -> tuple[list[str], bool]:
    """Return the files of one entry, and whether the entry names a file itself."""
    if entry == STANDARD_INPUT or (os.path.exists(entry) and not os.path.isdir(entry)):
        return [entry], True
    if _is_shard_stem(entry):
        return [f"{entry}.bin"], True
    matches = [entry] if os.path.isdir(entry) else sorted(glob.glob(entry, recursive=True))
    if not matches:
        problem = "matches no file" if glob.has_magic(entry) else "does not exist"
        raise MissingFileError(f"{entry[:200]} {problem}; check the path")
    paths: dict[str, None] = {}  # `**` matches both a directory and its files
    for match in matches:
        if os.path.isdir(match):
            paths |= dict.fromkeys(_walk_directory(str(Path(match)), frozenset(), hidden_paths))
        elif os.path.basename(match).lower() in WINDOWS_HIDDEN_FILES:
            hidden_paths.append(match)
        else:
            paths[match] = None
    if not paths:
        raise MissingFileError(f"{entry} holds no files; check the path")
    return list(paths), False


def _is_shard_stem(entry: str) -> bool:
    """Megatron-LM names a corpus by a stem, and training caches its indices in STEM/cache."""
    if not os.path.isfile(f"{entry}.bin"):
        return False
    if os.path.isdir(entry):
        return os.path.isfile(f"{entry}.idx") and set(os.listdir(entry)) <= {"cache"}
    return True


def _walk_directory(
    directory: str, ancestors: frozenset[str], hidden_paths: list[str]
) -> Iterator[str]:
    """Yield files recursively in sorted order. Hidden and special files go to `hidden_paths`."""
    real_path = os.path.realpath(directory)
    if real_path in ancestors:  # a symbolic link to a parent directory
        return
    with os.scandir(directory) as iterator:
        entries = sorted(iterator, key=lambda entry: entry.name)
    for entry in entries:
        path = entry.name if directory == os.curdir else entry.path
        if entry.name.startswith(".") or entry.name.lower() in WINDOWS_HIDDEN_FILES:
            hidden_paths.append(path)
        elif entry.is_file():
            yield entry.path if path == STANDARD_INPUT else path
        elif entry.is_dir():
            yield from _walk_directory(path, ancestors | {real_path}, hidden_paths)
        elif os.path.exists(path):
            hidden_paths.append(path)
        else:
            raise MissingFileError(f"{path} is a broken symbolic link; restore or remove it")


def _replace_indexes_by_shards(candidates: list[InputFile]) -> list[InputFile]:
    """An index stands for its shard, unless the shard is a candidate too."""
    paths = {file.path for file in candidates}

    def resolve_index(file: InputFile) -> InputFile:
        shard_path = id_files.get_indexed_shard_path(file.path)
        if shard_path is None or shard_path in paths or not os.path.isfile(shard_path):
            return file
        return classify_file(shard_path, file.is_named, None, has_dtype=False)

    return [resolve_index(file) if file.has_default_kind else file for file in candidates]


def _find_text_beside_ids(candidates: list[InputFile]) -> set[str]:
    """Return the text files that `dtype=` excludes. A file that may be either is an error."""
    shards = [file for file in candidates if file.kind == "ids"]
    known_shard = next((file for file in shards if not file.has_default_kind), None)
    uncertain = [file for file in shards if file.has_default_kind and not file.is_named]
    if uncertain:
        reference = known_shard or uncertain[0]
        for file in uncertain:
            # Numbered shards, such as train.000 and train.001, differ in their suffixes.
            if file.suffix.rstrip("0123456789") != reference.suffix.rstrip("0123456789"):
                raise InvalidValueError(
                    f"cannot tell whether {file.path} holds token IDs as {reference.path} does; "
                    f"list the files, or choose them with a glob such as '*{reference.suffix}'"
                )
    if not shards:
        return set()
    binary_kinds = ("ids", "arrow", "corpus")
    return {file.path for file in candidates if file.kind not in binary_kinds and not file.is_named}
