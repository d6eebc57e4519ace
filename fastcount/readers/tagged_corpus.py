"""Builds a corpus from tagged files.

The encoder first numbers the distinct records, each of which has a token's relevant fields.
Normalization and `keep_tags` then run once per distinct record instead of once per token.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from fastcount.corpus import documents
from fastcount.corpus.codebook import MISSING_CODE, Codebook
from fastcount.corpus.source_files import SourceFiles
from fastcount.corpus.store import TokenStore
from fastcount.readers import signatures, tagged_files
from fastcount.readers.decoding import TextFileOpener
from fastcount.readers.input_files import InputFile
from fastcount.readers.options import ReadOptions
from fastcount.readers.record_buffer import RecordBuffer
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.runtime.resources import Resources
from fastcount.runtime.spill_buffer import SpillBuffer
from fastcount.text.encoding import Encoder
from fastcount.text.inputs import TokenBatch
from fastcount.text.normalization import normalize_tokens
from fastcount.text.tokenizer_config import TokenizerConfig
from fastcount.text.vocabulary import Vocabulary, get_word_buffers, intern_words, sort_by_frequency

OPEN_CLASS_TAGS = ("ADJ", "ADV", "INTJ", "NOUN", "PROPN", "VERB")
CLOSED_CLASS_TAGS = ("ADP", "AUX", "CCONJ", "DET", "NUM", "PART", "PRON", "SCONJ")
UNIVERSAL_TAGS = frozenset((*OPEN_CLASS_TAGS, *CLOSED_CLASS_TAGS, "PUNCT", "SYM", "X"))
UNSPECIFIED_VALUES = ("_", "<unknown>", "")  # of CoNLL-U, of TreeTagger, and of a vertical file
OFFSET_CHUNK_LENGTH = 1 << 16
BYTES_PER_FIELD = 200  # of a distinct record, as Python strings

_ENTITY = re.compile(r"&(lt|gt|amp|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_NAMED_ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}

type FieldValues = dict[str, list[str]]  # for each field, its value in each distinct record


def read_tagged_files(
    input_files: list[InputFile], options: ReadOptions, resources: Resources
) -> TokenStore:
    kind, unit = input_files[0].kind, options.documents or "sentence"
    config = documents.create_encoder(
        options.tokenizer, options.lowercase, "file", resources
    ).config
    parts = tagged_files.parse_attribute(options.attribute)
    keep_tags = _parse_keep_tags(options.keep_tags)
    tag_fields = [] if keep_tags is None else ["upos", "xpos"]
    fields = list(dict.fromkeys([*parts, "form", *tag_fields]))
    records = _encode_records(input_files, fields, unit, options.encoding, resources)
    frequencies = records.get_frequencies(resources)
    values = _split_records(records.vocabulary, fields, kind, resources)
    forms = normalize_tokens(values["form"], config)
    words = _compose_words(values, forms, parts, kind, config)
    is_token = np.array([form != "" for form in forms], bool)
    is_counted = is_token & np.array([word != "" for word in words], bool)
    if is_token.any() and not is_counted.any():
        raise InvalidValueError(
            f"no token of {input_files[0].display_name} has a value for the attribute "
            f"{'/'.join(parts)!r}; choose another --attribute (attribute=)"
        )
    if keep_tags is not None:
        is_counted &= _match_tags(values, keep_tags, frequencies)
    counted_words = [word for word, flag in zip(words, is_counted.tolist(), strict=True) if flag]
    vocabulary, ids = _rank_words(counted_words, frequencies[is_counted])
    new_codes = np.where(is_token, len(vocabulary), MISSING_CODE)  # a gap, or no position
    new_codes[is_counted] = ids
    codebook = Codebook.from_vocabulary(vocabulary, config)
    store = records.copy_renumbered(new_codes, codebook, resources.take_fraction(0.5))
    store = replace(store, tokenizer=config, document_unit=unit, attribute="/".join(parts))
    if unit != "file":
        store = replace(store, offsets=_drop_empty_documents(store.offsets, resources))
    return store.attach_codebook(codebook, gaps=bool((is_token & ~is_counted).any()))


def _parse_keep_tags(keep_tags: str | Iterable[str] | None) -> frozenset[str] | None:
    if keep_tags is None:
        return None
    if isinstance(keep_tags, str):
        keep_tags = keep_tags.replace(",", " ").split()
    tags = list(keep_tags) if isinstance(keep_tags, Iterable) else [keep_tags]
    if not all(isinstance(tag, str) for tag in tags):
        raise InvalidTypeError(f"keep_tags must be a list of str, not {keep_tags!r:.40}")
    if not tags:
        raise InvalidValueError("keep_tags is empty; name at least one tag, or omit it")
    return frozenset(tags)


def _encode_records(
    input_files: list[InputFile],
    fields: list[str],
    unit: str,
    encoding: str | None,
    resources: Resources,
) -> TokenStore:
    """Return a corpus whose words are the records."""
    encoder = Encoder("whitespace", False, resources.take_fraction(0.5))
    with TextFileOpener(input_files, encoding, encoder.chunk_bytes, resources) as opener:

        def iter_batches(file: InputFile, content: bytes | None) -> Iterator[TokenBatch]:
            _, blocks = opener.open_blocks(file, content)
            buffer = RecordBuffer(file.display_name, blocks, resources, signatures.HEAD_BYTES)
            return tagged_files.iter_token_records(buffer, file.kind, fields, unit)

        encoded = encoder.encode_sources(itertools.starmap(iter_batches, opener.prefetch_files()))
    sources = SourceFiles(tuple(file.display_name for file in input_files), encoded.source_offsets)
    return replace(documents.build_store(encoded, encoder.config, unit), sources=sources)


def _split_records(
    records: Vocabulary | None, fields: list[str], kind: str, resources: Resources
) -> FieldValues:
    assert records is not None
    needed_bytes = len(records) * len(fields) * BYTES_PER_FIELD
    if needed_bytes > max(resources.memory, 1 << 20):
        resources.raise_memory_error(f"normalizing {len(records):,} distinct tokens", needed_bytes)
    values = "\t".join(records).split("\t") if len(records) else []
    if kind == "vertical":
        values = [_ENTITY.sub(_decode_entity, v) if "&" in v else v for v in values]
    return {field: values[index :: len(fields)] for index, field in enumerate(fields)}


def _decode_entity(match: re.Match[str]) -> str:
    name = match[1]
    if name in _NAMED_ENTITIES:
        return _NAMED_ENTITIES[name]
    code_point = int(name[2:], 16) if name.startswith("#x") else int(name[1:])
    is_character = 0 < code_point < 0xD800 or 0xDFFF < code_point <= 0x10FFFF
    return chr(code_point) if is_character else match[0]


def _compose_words(
    values: FieldValues, forms: list[str], parts: list[str], kind: str, config: TokenizerConfig
) -> list[str]:
    """Return each record's word, which is "" if a part has no value.

    `forms` are normalized. Only the "words" tokenizer treats an unspecified value as missing.
    """
    columns = []
    for part in parts:
        column = forms if part == "form" else values[part]
        if part != "form" and config.name == "words":
            column = ["" if value in UNSPECIFIED_VALUES else value for value in column]
            if tagged_files.get_attribute_name(part, kind) in ("form", "lemma"):
                # A word's lemma can be a symbol, as "%" is for "pct".
                normalized = zip(normalize_tokens(column, config), column, strict=True)
                column = [normal_form or value for normal_form, value in normalized]
        columns.append(column)
    if len(columns) == 1:
        return columns[0]
    return ["/".join(row) if all(row) else "" for row in zip(*columns, strict=True)]


def _match_tags(
    values: FieldValues, keep_tags: frozenset[str], frequencies: Int64Array
) -> arrays.BoolArray:
    """A universal tag matches only UPOS, since a treebank may use the same name in XPOS."""
    specific_tags = keep_tags - UNIVERSAL_TAGS
    tag_pairs = zip(values["upos"], values["xpos"], strict=True)
    is_kept = np.array(
        [upos in keep_tags or xpos in specific_tags for upos, xpos in tag_pairs], bool
    )
    if len(is_kept) and not is_kept.any():
        tag_counts: Counter[str] = Counter()
        for tag, frequency in zip(values["upos"], frequencies.tolist(), strict=True):
            tag_counts[tag] += frequency
        examples = ", ".join(repr(tag) for tag, _ in tag_counts.most_common(12))
        raise InvalidValueError(
            f"no token has a tag in keep_tags={sorted(keep_tags)}; choose from tags such as "
            f"{examples}"
        )
    return is_kept


def _rank_words(words: list[str], frequencies: Int64Array) -> tuple[Vocabulary, Int32Array]:
    """Return the distinct words by falling frequency, and the ID of each entry of `words`."""
    distinct, (indices,) = intern_words(arrays.pack_strings(words))
    totals = np.zeros(len(distinct), np.int64)
    np.add.at(totals, indices, frequencies)
    vocabulary, ids = sort_by_frequency(*get_word_buffers(distinct), totals)
    return vocabulary, ids[indices]


def _drop_empty_documents(offsets: Int64Array, resources: Resources) -> Int64Array:
    kept_offsets = SpillBuffer(np.int64, resources.memory // 16)
    kept_offsets.append(np.zeros(1, np.int64))
    for start, stop in iter_chunk_ranges(0, len(offsets) - 1, OFFSET_CHUNK_LENGTH):
        ends = offsets[start + 1 : stop + 1]
        kept_offsets.append(ends[ends > offsets[start:stop]])
    return kept_offsets.to_array()
