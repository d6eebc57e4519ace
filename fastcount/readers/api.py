"""`fc.read`, which chooses a reader for a source and returns its `Corpus`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import DTypeLike

from fastcount.corpus.corpus import Corpus, create_corpus
from fastcount.corpus.documents import validate_column
from fastcount.corpus.store import TokenStore
from fastcount.corpus.token_ids import validate_eos
from fastcount.readers.discovery import SourceOption
from fastcount.readers.input_files import STANDARD_INPUT
from fastcount.readers.options import (
    DOCUMENT_UNITS,
    INPUT_FORMATS,
    DocumentUnit,
    InputFormat,
    ReadOptions,
)
from fastcount.readers.sources import Source, resolve_options
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_choice
from fastcount.text.tokenizer_config import TokenizerConfig, TokenizerOption
from fastcount.text.vocabulary import VocabularyOption
lazy from fastcount.readers import id_files
lazy from fastcount.readers.saved_corpora import join_saved_corpora
lazy from fastcount.readers.shards import find_index, read_shards
lazy from fastcount.readers.tagged_corpus import read_tagged_files
lazy from fastcount.readers.text_files import read_text_files


def read(
    source: SourceOption,
    *,
    format: InputFormat | None = None,
    tokenizer: TokenizerOption | None = None,
    lowercase: bool | None = None,
    documents: DocumentUnit | None = None,
    encoding: str | None = None,
    column: str | None = None,
    attribute: str | int | None = None,
    keep_tags: str | Iterable[str] | None = None,
    dtype: DTypeLike | None = None,
    eos: int | None = None,
    vocabulary: VocabularyOption = None,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> Corpus:
    """Read text, tables, tagged files, token IDs or saved corpora into one corpus.

    An argument that cannot apply to the source is an error, unless it agrees with what a saved
    corpus records.

    Parameters
    ----------
    source
        A file, a directory, a glob, "-" for standard input, or a list of them.
    format
        The format of every file: "text", "csv", "tsv", "jsonl", "json", "conllu" or "vertical".
        By default a file's suffix or header decides.
    tokenizer
        "words" (the default), "whitespace", a function from a document to its tokens, or the
        path of a Hugging Face tokenizer.json.
    lowercase
        Whether the "words" tokenizer converts to lower case, which is its default.
    documents
        The unit that no pair crosses: "file", "line", "paragraph", "sentence" or "document".
        The default is a file of prose, a row of a table, or a sentence of a tagged file.
    encoding
        The encoding of text files. The default is UTF-8.
    column
        The column of a table. The default is "input_ids" in Parquet and Arrow, or else "text",
        or else the only column that has text.
    attribute
        What a token of a tagged file counts as: "form" (the default), "lemma", "upos", "xpos",
        a column number from 1, or several of them joined as in "lemma/upos".
    keep_tags
        The tags of the tokens to count in a tagged file. Other tokens become gaps.
    dtype
        The integer type of token ID files that have no header, such as "uint16".
    eos
        The token ID that ends a document.
    vocabulary
        The words of token IDs: a list, a mapping to IDs, or the path of a word list or of a
        tokenizer.json.
    threads
        The maximum number of threads. The default is the number of usable processors.
    memory
        The memory budget, in bytes or as a string such as "1GB". The default is half of the
        available memory.
    progress
        True to report progress on standard error, or a function of the stage and the fraction.

    Returns
    -------
    Corpus
        Files of token IDs are mapped, not loaded. `skipped_files` lists the files of the source
        that were not read as data.

    Raises
    ------
    FileNotFoundError
        If a path does not exist or a glob matches nothing.
    ValueError
        If a file is damaged, ambiguous or in an unsupported format, if the files cannot be one
        corpus, or if an argument does not apply.
    MemoryError
        If the vocabulary or a row needs more than `memory`.

    Examples
    --------
    >>> import fastcount as fc
    >>> from pathlib import Path
    >>> _ = Path("reviews.csv").write_text("id,review\\n1,Good film\\n2,Good cast\\n")
    >>> corpus = fc.read("reviews.csv")
    >>> list(corpus.vocabulary), corpus.offsets.tolist()
    (['good', 'cast', 'film'], [0, 2, 4])
    """
    options = ReadOptions(
        format=format,
        tokenizer=tokenizer,
        lowercase=lowercase,
        documents=documents,
        encoding=encoding,
        column=column,
        attribute=attribute,
        keep_tags=keep_tags,
        dtype=dtype,
        eos=eos,
        vocabulary=vocabulary,
    )
    return read_corpora([source], options, Resources.from_arguments(threads, memory, progress))[0]


def read_corpora(
    sources: Sequence[SourceOption],
    options: ReadOptions,
    resources: Resources,
    tokenizer: TokenizerConfig | None = None,
) -> list[Corpus]:
    """Read sources that will be compared, such as a training text and a test text.

    Text is read with the settings that a saved corpus among the sources records, or with
    `tokenizer`, which a model records. Each argument must apply to at least one source.
    """
    options = _validate_options(options)
    opened = [Source.from_arguments(source, options) for source in sources]
    resolved = resolve_options(opened, options, tokenizer)
    corpora = []
    for source, source_options in zip(opened, resolved, strict=True):
        store = _read_store(source, source_options, resources)
        skipped_files = tuple(map(Path, source.skipped_paths))
        inputs = _list_inputs(source, source_options)
        corpora.append(create_corpus(replace(store, inputs=inputs, skipped_files=skipped_files)))
    return corpora


def _validate_options(options: ReadOptions) -> ReadOptions:
    if options.format is not None:
        validate_choice(options.format, "format", INPUT_FORMATS)
    if options.documents is not None:
        validate_choice(options.documents, "value of documents", DOCUMENT_UNITS)
    if options.dtype is not None:
        id_files.validate_dtype(options.dtype)
    validate_column(options.column)
    return replace(options, eos=validate_eos(options.eos))


def _read_store(source: Source, options: ReadOptions, resources: Resources) -> TokenStore:
    match source.content:
        case "text":
            return read_text_files(source.files, source.column_files, options, resources)
        case "token IDs":
            return read_shards(source.files, source.column_files, options, resources)
        case "a saved corpus":
            return join_saved_corpora(source.stores, options, resources)
    return read_tagged_files(source.files, options, resources)


def _list_inputs(source: Source, options: ReadOptions) -> tuple[Path, ...]:
    """Return the absolute paths of the files that a result must not overwrite."""
    paths = [file.path for file in source.files if file.path != STANDARD_INPUT]
    paths += filter(None, (find_index(file) for file in source.files if file.kind == "ids"))
    paths += options.list_auxiliary_paths()
    directory = "" if all(map(os.path.isabs, paths)) else os.getcwd()
    return tuple(Path(directory, path) for path in paths)
