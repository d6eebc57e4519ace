"""Saves and opens `.fc` files. docs/formats.md specifies the layout."""

import functools
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fastcount.corpus import token_ids
from fastcount.corpus.codebook import MISSING_CODE, Codebook
from fastcount.corpus.source_files import SourceFiles
from fastcount.corpus.store import CodeMapping, DeferredCheck, ScanResults, TokenStore
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT
from fastcount.formats.container import Container, ContainerFormat, SegmentedArray
from fastcount.formats.headers import Header, get_integer_array, narrow_integers
from fastcount.runtime import files
from fastcount.runtime.arrays import Array, Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import get_field, get_optional_field
from fastcount.text.tokenizer_config import TokenizerConfig

FORMAT = ContainerFormat("a saved corpus", b"\x89FCORPUS", 2)
# The arrays that grow with the corpus. The others are copied, so that results do not need the file.
MAPPED_ARRAYS = ("tokens", "offsets")


def save_corpus(store: TokenStore, path: files.PathLike, resources: Resources) -> None:
    files.validate_output_path(path, store.inputs)
    store.verify_integrity(resources)
    stored, codebook, id_map = store.get_mapping(resources)
    max_id = max(stored.id_range - 1, store.eos or 0)
    arrays: dict[str, Array | SegmentedArray] = {
        "tokens": SegmentedArray(np.min_scalar_type(max_id), store.segments),
        "offsets": store.offsets,
        "code_counts": narrow_integers(store.count_codes(resources)),
        **codebook.to_arrays(),
    }
    if id_map is not None:
        arrays["id_map"] = id_map
        if stored.ids is not None:
            arrays["stored_ids"] = stored.ids
    if store.sources is not None:
        arrays["source_offsets"] = store.sources.offsets
    header = {
        "codes": codebook.size,
        "eos": store.eos,
        "tokenizer": store.tokenizer and store.tokenizer.to_label(),
        "document_count": store.count_documents(resources),
        "document_unit": store.document_unit,
        "attribute": store.attribute,
        "sources": store.sources and store.sources.names,
    }
    FORMAT.write(path, header, arrays)


def load_corpus(path: Path) -> TokenStore:
    """Map a saved corpus. The first job verifies the tokens; everything else is verified here."""
    with files.translate_parse_errors(path, FORMAT.name):
        container = FORMAT.open(path)
        for name in container.arrays.keys() - {"tokens"}:
            container.verify_array(name)
        return _build_store(container, path)


def _build_store(container: Container, path: Path) -> TokenStore:
    header = container.header
    arrays = {
        name: array if name in MAPPED_ARRAYS else array.copy()
        for name, array in container.arrays.items()
    }
    ids = token_ids.to_id_array(get_integer_array(arrays, "tokens"))
    offsets = token_ids.validate_offsets(get_integer_array(arrays, "offsets"), len(ids))
    label = get_optional_field(header, "tokenizer", str)
    tokenizer = TokenizerConfig.from_label(label) if label else None
    codebook = Codebook.from_arrays(get_field(header, "codes", int), arrays, tokenizer)
    mapping = _read_id_map(arrays, codebook) if "id_map" in arrays else None
    scan_results = ScanResults()
    if "code_counts" in arrays:
        scan_results = ScanResults(
            max_id=codebook.id_range - 1,
            mapping=CodeMapping.from_codebook(codebook),
            code_counts=_read_code_counts(arrays, codebook.size, len(ids)),
            document_count=_read_document_count(header, len(offsets) - 1, len(ids)),
        )

    return TokenStore(
        segments=[ids],
        offsets=offsets,
        eos=token_ids.validate_eos(get_optional_field(header, "eos", int)),
        vocabulary=codebook.vocabulary,
        mapping=mapping,
        tokenizer=tokenizer,
        inputs=(path.absolute(),),
        sources=_read_sources(header, arrays, len(ids)),
        document_unit=get_optional_field(header, "document_unit", str),
        attribute=get_optional_field(header, "attribute", str),
        checksum=DeferredCheck(functools.partial(_verify_tokens, container, path)),
        scan_results=scan_results,
    )


def _verify_tokens(container: Container, path: Path, thread_count: int) -> None:
    with files.translate_parse_errors(path, FORMAT.name):
        container.verify_array("tokens", thread_count)


def _read_id_map(arrays: Mapping[str, Array], codebook: Codebook) -> CodeMapping:
    id_map = get_integer_array(arrays, "id_map")
    if not ((id_map >= MISSING_CODE) & (id_map < codebook.size)).all():
        raise InvalidValueError(f"array 'id_map' has a code outside -1 to {codebook.size - 1}")
    stored_arrays = {"ids": arrays["stored_ids"]} if "stored_ids" in arrays else {}
    stored = Codebook.from_arrays(len(id_map), stored_arrays)
    return CodeMapping(stored, codebook, id_map.astype(np.int32, copy=False))


def _read_code_counts(arrays: Mapping[str, Array], code_count: int, token_count: int) -> Int64Array:
    length = code_count + RESERVED_CODE_COUNT
    code_counts = get_integer_array(arrays, "code_counts", length).astype(np.int64)
    if code_counts.min() < 0 or code_counts.sum() != token_count:
        raise InvalidValueError(f"array 'code_counts' does not sum to the {token_count:,} tokens")
    return code_counts


def _read_document_count(header: Header, min_count: int, token_count: int) -> int:
    """Return the number of documents, to which each token can add one by being `eos`."""
    document_count = get_field(header, "document_count", int)
    if not min_count <= document_count <= min_count + token_count:
        raise InvalidValueError(
            f"header field 'document_count' is {document_count}, "
            f"but the offsets describe {min_count:,} documents"
        )
    return document_count


def _read_sources(
    header: Header, arrays: Mapping[str, Array], token_count: int
) -> SourceFiles | None:
    names = get_optional_field(header, "sources", list)
    if names is None:
        return None
    if not all(isinstance(name, str | None) for name in names):
        raise InvalidValueError("header field 'sources' must list file names")
    offsets = get_integer_array(arrays, "source_offsets", len(names) + 1)
    return SourceFiles(tuple(names), token_ids.validate_offsets(offsets, token_count))
