"""Joins saved corpora into one."""

from dataclasses import replace

import numpy as np

from fastcount.corpus.codebook import merge_codebooks
from fastcount.corpus.source_files import SourceFiles
from fastcount.corpus.store import TokenStore
from fastcount.readers.options import ReadOptions
from fastcount.runtime.resources import Resources
from fastcount.text.vocabulary import create_vocabulary


def has_plain_ids(store: TokenStore) -> bool:
    """Return whether `eos=` and `vocabulary=` can still describe the IDs of a saved corpus."""
    return store.vocabulary is None and not store.is_remapped


def join_saved_corpora(
    stores: list[TokenStore], options: ReadOptions, resources: Resources
) -> TokenStore:
    if options.eos is not None or options.vocabulary is not None:
        vocabulary = create_vocabulary(options.vocabulary)
        stores = [
            replace(
                store,
                eos=store.eos if options.eos is None else options.eos,
                vocabulary=vocabulary,
                mapping=None,
            )
            if has_plain_ids(store)
            else store
            for store in stores
        ]
    if len(stores) == 1:
        return stores[0]
    codebook, new_codes = merge_codebooks([store.get_codebook(resources) for store in stores])
    share = resources.take_fraction(1 / len(stores))
    segments, offsets, sources, position = [], [np.zeros(1, np.int64)], [], 0
    for store, codes in zip(stores, new_codes, strict=True):
        copy = store.copy_renumbered(codes, codebook, share)
        segments += copy.segments
        offsets.append(copy.offsets[1:] + position)
        sources.append(copy.get_sources())
        position += len(copy)
    joined = TokenStore(
        segments,
        np.concatenate(offsets),
        tokenizer=codebook.tokenizer,
        sources=SourceFiles.concatenate(sources),
        document_unit=_get_common_value([store.document_unit for store in stores]),
        attribute=_get_common_value([store.attribute for store in stores]),
    )
    return joined.attach_codebook(codebook, gaps=any(store.is_remapped for store in stores))


def _get_common_value(values: list[str | None]) -> str | None:
    return values[0] if len(set(values)) == 1 else None
