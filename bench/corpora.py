"""The benchmarks' inputs, built once into a cache directory outside the checkout.

Brown comes from FASTCOUNT_BROWN. The large text is the files or directories in FASTCOUNT_TEXT
(separated as in PATH); by default, Debian's dict-gcide and linux-doc and Python's own library.
"""

import functools
import gzip
import os
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import fastcount as fc

CACHE_DIRECTORY = Path(os.environ.get("FASTCOUNT_CACHE", Path.home() / ".cache" / "fastcount"))
EOS = 50256
TRANSLATED_TEXT_BYTES = 50 * 10**6
GENERATION_CHUNK_TOKENS = 1 << 22


class MissingInputError(Exception):
    pass


@dataclass
class Tokens:
    ids: np.ndarray
    offsets: np.ndarray | None = None

    def to_corpus(self):
        return fc.Corpus(self.ids, self.offsets)

    def take_prefix(self, length):
        if self.offsets is None:
            return Tokens(self.ids[:length])
        return Tokens(self.ids[:length], np.append(self.offsets[self.offsets < length], length))

    def shuffle_ids(self, id_range=None):
        """Return the same text with its IDs permuted, or spread over `id_range` values."""
        id_count = int(self.ids.max()) + 1
        new_ids = np.random.default_rng(0).choice(id_range or id_count, id_count, replace=False)
        dtype = np.uint32 if id_range else self.ids.dtype
        return Tokens(new_ids.astype(dtype)[self.ids], self.offsets)


def get_cached_path(name, write_file):
    """Return the path of a cached file, which `write_file(path)` creates on first use."""
    path = CACHE_DIRECTORY / name
    if not path.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_name(f"partial-{os.getpid()}-{name}")
        write_file(temporary_path)
        temporary_path.rename(path)
    return path


def _read_valid_utf8(path):
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    return data.decode(errors="ignore").replace("\0", "").encode()


def _concatenate_files(sources):
    paths = []
    for source in sources:
        paths += sorted(source.rglob("*")) if source.is_dir() else [source]
    return b"\n".join(_read_valid_utf8(path) for path in paths if path.is_file())


def get_brown_path():
    if "FASTCOUNT_BROWN" not in os.environ:
        raise MissingInputError("set FASTCOUNT_BROWN to the Brown Corpus, a document on each line")
    source = Path(os.environ["FASTCOUNT_BROWN"])
    return get_cached_path("brown.txt", lambda path: path.write_bytes(_read_valid_utf8(source)))


def _list_default_sources():
    dictionary = Path("/usr/share/dictd/gcide.dict.dz")
    kernel_docs = sorted(Path("/usr/share/doc").glob("linux-doc*/html/_sources"))
    if not kernel_docs or not dictionary.exists():
        raise MissingInputError("install dict-gcide and linux-doc, or set FASTCOUNT_TEXT")
    modules = Path(sysconfig.get_path("stdlib")).rglob("*.py")
    standard_library = sorted(path for path in modules if "site-packages" not in path.parts)
    return [dictionary, kernel_docs[0], *standard_library]


def get_large_text_path():
    def write_file(path):
        configured = os.environ.get("FASTCOUNT_TEXT")
        sources = map(Path, configured.split(os.pathsep)) if configured else _list_default_sources()
        path.write_bytes(_concatenate_files(sources))

    return get_cached_path("large.txt", write_file)


def get_translated_text_path(language):
    """Return Debian's manual pages in "ru" or "de", repeated to about 50 MB."""

    def write_file(path):
        text = _concatenate_files([Path("/usr/share/man", language)])
        if len(text) < 10**6:
            raise MissingInputError(f"install manpages-{language}")
        path.write_bytes(text * max(round(TRANSLATED_TEXT_BYTES / len(text)), 1))

    return get_cached_path(f"{language}.txt", write_file)


def _extract_tokens(corpus):
    offsets = corpus.offsets if len(corpus.offsets) > 2 else None
    return Tokens(corpus.to_numpy().astype(np.uint32), offsets)


@functools.cache
def load_brown():
    return _extract_tokens(fc.read(get_brown_path(), tokenizer="whitespace", documents="line"))


@functools.cache
def load_words(tokenizer="words", documents="file"):
    return _extract_tokens(fc.read(get_large_text_path(), tokenizer=tokenizer, documents=documents))


def load_bytes():
    return Tokens(np.fromfile(get_large_text_path(), np.uint8))


def load_subwords():
    """Return the large text under GPT-2's tokenizer, from the Hugging Face hub."""

    def write_file(path):
        from huggingface_hub import hf_hub_download

        tokenizer = hf_hub_download("openai-community/gpt2", "tokenizer.json")
        corpus = fc.read(get_large_text_path(), tokenizer=tokenizer, documents="paragraph")
        np.save(path, corpus.to_numpy().astype(np.uint16))

    return Tokens(np.load(get_cached_path("subwords.npy", write_file)))


def generate_subwords(length, seed):
    """Return subwords in documents, with real frequencies and a growing number of distinct pairs.

    Phrases of one to eight tokens are sampled from the real text, so their boundaries keep
    producing new pairs, as more text would.
    """
    source, rng = load_subwords().ids, np.random.default_rng(seed)
    ids = np.empty(length, np.uint16)
    for start in range(0, length, GENERATION_CHUNK_TOKENS):
        chunk = ids[start : start + GENERATION_CHUNK_TOKENS]
        phrase_lengths = rng.integers(1, 9, len(chunk) // 4 + 100)
        source_starts = rng.integers(0, len(source) - 8, len(phrase_lengths))
        chunk_starts = np.cumsum(phrase_lengths) - phrase_lengths
        shifts = np.repeat(source_starts - chunk_starts, phrase_lengths)[: len(chunk)]
        chunk[:] = source[shifts + np.arange(len(chunk))]
    ids[rng.integers(0, length, length // 1000)] = EOS
    return ids


def get_shard_paths(shard_count, length=10**8):
    def get_shard_path(seed):
        name = f"shard-{length}-{seed}.bin"
        return get_cached_path(name, lambda path: generate_subwords(length, seed).tofile(path))

    return [get_shard_path(seed) for seed in range(shard_count)]
