"""Finds the files that accompany data and are not data: indexes, caches, cards and backups.

No file is skipped for its name alone. Each rule also needs the data that the file belongs to.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from fastcount.readers.compression import remove_compression_suffix
from fastcount.readers.input_files import TAGGED_KINDS, InputFile
lazy from fastcount.readers import id_files, manifests


class CompanionRule(NamedTuple):
    """Skips the files whose name matches `pattern`, if data is in or below their directory.

    `is_data` tests the files that do not match. With `is_tree_wide`, the data may be anywhere.
    `applies_to_named_files` is for files that a shell's glob passes on and that are never data.
    """

    pattern: str
    is_data: Callable[[InputFile], bool]
    is_tree_wide: bool = False
    applies_to_named_files: bool = False


def _is_structured(file: InputFile) -> bool:
    return file.kind != "text" and not file.has_default_kind


def _is_binary_or_tagged(file: InputFile) -> bool:
    return file.kind in ("ids", "arrow", *TAGGED_KINDS) and not file.has_default_kind


def _is_shard(file: InputFile) -> bool:
    return file.kind == "ids"


_CARD_NAMES = "readme|licen[cs]e|copying|notice|citation|changelog|contributing|authors|datasheet"

RULES = (
    # Megatron-LM's and GPT-NeoX's sampling caches
    CompanionRule(
        r".*[-_](doc|document|sample|shuffle|dataset)_(idx|index)\.npy|.*-description\.txt|.*\.dsc",
        lambda file: file.suffix == ".bin",
        is_tree_wide=True,
        applies_to_named_files=True,
    ),
    # Arrays with a value per token, as OLMo writes them
    CompanionRule(
        r"((.*[-_.])?masks?|labels?|position_ids|token_type_ids)([-_.].*)?\.(npy|bin)(\.\w+)?",
        lambda file: _is_shard(file) and re.search("token|input_ids", file.name) is not None,
        applies_to_named_files=True,
    ),
    CompanionRule(r"(.*[-_.])?masks?([-_.].*)?\.(npy|bin)(\.\w+)?", _is_shard),
    # The summary files of Spark and Dask, and the metadata of `datasets`
    CompanionRule(
        r"_(common_)?metadata|_success|_(committed|started)_\d+"
        r"|(dataset_infos?|dataset_dict|state)\.json",
        lambda file: file.kind == "arrow",
        is_tree_wide=True,
        applies_to_named_files=True,
    ),
    CompanionRule(r"cache-.*\.arrow", lambda file: file.suffix == ".arrow"),
    # Tokenizers, fairseq's dictionaries, nanoGPT's meta.pkl and datatrove's summary
    CompanionRule(
        r"(tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab)\.json|tokenizer\.model"
        r"|(vocab|merges|dict|dict\..*|dataset_statistics)\.txt|.*\.(pkl|metadata|jinja)",
        _is_binary_or_tagged,
        is_tree_wide=True,
    ),
    CompanionRule(
        r"(config|meta|metadata|manifest|index|info|croissant|stats|(dataset_)?statistics)"
        r"\.(json|xml)|requirements\.txt|.*\.(md|log)",
        _is_binary_or_tagged,
    ),
    # Dataset cards, loader scripts and locks
    CompanionRule(
        rf"({_CARD_NAMES})([-_.][\w-]*)?\.(md|rst)|readme[-_.].*\.txt"
        rf"|({_CARD_NAMES})([-_][a-z]{{2,3}})?(\.txt)?|dataset_infos?\.json|_success"
        r"|.*\.(cff|bib|py|sh|ipynb|toml|ya?ml|lock)",
        _is_structured,
    ),
)

_BACKUP_NAME = re.compile(
    r"#(.+)#|(.+?)(?:~|\.~\d+~|\.bak|\.orig|\.old|\.swp|\.save|\.lock|:Zone\.Identifier)",
    re.IGNORECASE,
)
_BACKUP_ENDINGS = ("#", "~", ".bak", ".orig", ".old", ".swp", ".save", ".lock", ".identifier")


def find_companions(candidates: list[InputFile], auxiliary_paths: Iterable[str]) -> set[str]:
    """Return the paths to skip. `auxiliary_paths` are the files that other arguments name."""
    skipped: set[str] = set()
    remaining = candidates

    def skip_files(paths: Iterable[str]) -> None:
        nonlocal remaining
        new_paths = set(paths)
        kept = [file for file in remaining if file.path not in new_paths] if new_paths else []
        if kept:
            skipped.update(new_paths)
            remaining = kept

    skip_files(_find_backups(remaining))
    skip_files(_find_auxiliary_files(remaining, auxiliary_paths))
    if all(file.kind == "text" for file in remaining):
        return skipped
    skip_files(manifests.find_unlisted_files(remaining))
    skip_files(_find_sidecars(remaining))
    for rule in RULES:
        skip_files(_apply_rule(rule, remaining))
    return skipped


def _apply_rule(rule: CompanionRule, candidates: list[InputFile]) -> Iterator[str]:
    matches_name = re.compile(rule.pattern).fullmatch
    matches = [file for file in candidates if matches_name(file.name)]
    if not matches:
        return
    data = [file for file in candidates if rule.is_data(file) and not matches_name(file.name)]
    data_directories = _list_ancestors({file.directory for file in data})
    for file in matches:
        is_beside_data = os.path.abspath(file.directory) in data_directories
        is_eligible = rule.applies_to_named_files or not file.is_named
        if is_eligible and (is_beside_data or (rule.is_tree_wide and data)):
            yield file.path


def _list_ancestors(directories: Collection[str]) -> set[str]:
    """Return the directories and all their parents, as absolute paths."""
    ancestors = set()
    for directory in map(os.path.abspath, directories):
        while directory not in ancestors:
            ancestors.add(directory)
            directory = os.path.dirname(directory)
    return ancestors


def _find_backups(candidates: list[InputFile]) -> Iterator[str]:
    suspects = [f for f in candidates if f.name.endswith(_BACKUP_ENDINGS) and not f.is_named]
    if not suspects:
        return
    paths = {file.path for file in candidates}
    stems = {os.path.splitext(path)[0] for path in paths - {file.path for file in suspects}}
    for file in suspects:
        if match := _BACKUP_NAME.fullmatch(os.path.basename(file.path)):
            original = os.path.join(file.directory, match[1] or match[2])
            if original in paths or (file.suffix == ".bak" and original in stems):
                yield file.path


def _find_auxiliary_files(candidates: list[InputFile], paths: Iterable[str]) -> Iterator[str]:
    for path in filter(os.path.isfile, paths):
        name = os.path.basename(path).lower()
        for file in candidates:
            if file.name == name and not file.is_named and os.path.samefile(file.path, path):
                yield file.path


def _find_sidecars(candidates: list[InputFile]) -> Iterator[str]:
    """Yield the files that share a data file's stem and describe that file."""
    owners: dict[str, InputFile] = {}
    for file in candidates:
        path = remove_compression_suffix(file.path)
        stem = os.path.splitext(path)[0]
        if file.kind == "ids":
            sidecars = [id_files.get_index_path(path), f"{path}.metadata", f"{path}.loss"]
            sidecars.append(f"{stem}.csv.gz")  # Dolma's and OLMo's document metadata
            owners |= dict.fromkeys(filter(None, sidecars), file)
        elif file.kind == "conllu":
            owners[f"{stem}.txt"] = file  # the untagged text of a Universal Dependencies release
    for file in candidates:
        owner = owners.get(file.path)
        if owner is not None and (owner.kind == "ids" or not file.is_named):
            yield file.path
