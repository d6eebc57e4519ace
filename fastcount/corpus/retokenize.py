"""Adapts an encoded corpus to the tokenizer rules of an older corpus or model."""

from dataclasses import replace

import numpy as np

from fastcount._native import strings
from fastcount.corpus.codebook import Codebook
from fastcount.corpus.corpus import Corpus, create_corpus, get_store
from fastcount.corpus.store import SCAN_CHUNK_TOKENS
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.runtime.resources import Resources
from fastcount.runtime.spill_buffer import SpillBuffer
from fastcount.text.encoding import Encoder
from fastcount.text.tokenizer_config import TokenizerConfig
from fastcount.text.vocabulary import Vocabulary

# The characters that join words only since rules version 2.
_NEW_JOINERS = frozenset('.,"\u00b7\u2027\u05f3\u05f4\u066b\u066c')


def match_tokenizer_rules(
    corpus: Corpus, tokenizer: TokenizerConfig | None, resources: Resources
) -> Corpus:
    """Return `corpus` with its words split as an older "words" tokenizer splits them.

    For example, "3.14" becomes "3" and "14". With any other `tokenizer`, return `corpus` itself.
    """
    store = get_store(corpus)
    current = store.tokenizer
    if tokenizer is None or current is None or store.vocabulary is None:
        return corpus
    is_words = current.name == tokenizer.name == "words"
    if not is_words or current.rules_version <= tokenizer.rules_version:
        return corpus
    older = replace(current, rules_version=tokenizer.rules_version)
    vocabulary, part_offsets, part_ids = _split_words(store.vocabulary, older, resources)

    sequence, sources = store.open_sequence(resources), store.get_sources()
    old_boundaries = store.find_document_offsets(resources), sources.offsets
    new_boundaries = [np.zeros_like(boundaries) for boundaries in old_boundaries]
    output = SpillBuffer(np.int32, resources.memory // 2)
    for start, stop in iter_chunk_ranges(0, len(store), SCAN_CHUNK_TOKENS):
        codes = sequence.read(start, stop).astype(np.int32)
        positions, ids = strings.take_lists(part_offsets, part_ids, codes)
        for old, new in zip(old_boundaries, new_boundaries, strict=True):
            first, last = np.searchsorted(old, [start, stop], "right")
            new[first:last] = output.length + positions[old[first:last] - start]
        output.append(ids)
    split_store = replace(
        store,
        segments=output.to_segments(),
        offsets=new_boundaries[0],
        sources=sources._replace(offsets=new_boundaries[1]),
        eos=None,
        tokenizer=older,
    )
    codebook = Codebook.from_vocabulary(vocabulary, older)
    return create_corpus(split_store.attach_codebook(codebook, gaps=store.is_remapped))


def _split_words(
    words: Vocabulary, tokenizer: TokenizerConfig, resources: Resources
) -> tuple[Vocabulary, Int64Array, Int32Array]:
    """Return the new vocabulary, and the offsets and IDs of each code's parts.

    The reserved codes are included: a gap stays a gap, and the end-of-document code has no parts.
    """
    encoder = Encoder(tokenizer, tokenizer.lowercase, resources)
    encoded = encoder.encode_documents(
        [word] if _NEW_JOINERS.isdisjoint(word) or not word[0].isalnum() else word for word in words
    )
    part_ids = np.concatenate([*encoded.segments, [len(encoded.vocabulary)]]).astype(np.int32)
    part_counts = np.append(np.diff(encoded.offsets), [1, 0])
    return encoded.vocabulary, arrays.compute_offsets(part_counts), part_ids
