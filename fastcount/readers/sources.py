"""Determines what a source holds, and which arguments apply to it."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Literal, NoReturn, Self

from fastcount.corpus.store import TokenStore
from fastcount.readers.arrow_columns import ColumnFile
from fastcount.readers.decoding import normalize_encoding
from fastcount.readers.discovery import SourceOption, select_files
from fastcount.readers.input_files import TABLE_KINDS, InputFile
from fastcount.readers.options import ReadOptions
from fastcount.runtime.errors import InvalidValueError
from fastcount.text.tokenizer_config import TokenizerConfig
from fastcount.text.vocabulary import create_vocabulary
lazy from fastcount.corpus import corpus_file
lazy from fastcount.readers.saved_corpora import has_plain_ids
lazy from fastcount.readers.tagged_files import parse_attribute

type Content = Literal["text", "CoNLL-U", "a vertical file", "token IDs", "a saved corpus"]

TAGGED_CONTENTS = ("CoNLL-U", "a vertical file")
_CONTENTS: dict[str, Content] = {
    "conllu": "CoNLL-U",
    "vertical": "a vertical file",
    "ids": "token IDs",
    "corpus": "a saved corpus",
}

# What each argument is for, in error messages.
_PURPOSES = {
    "format": "text files",
    "tokenizer": "text, and as 'words' or 'whitespace' to tagged files (vocabulary= names IDs)",
    "lowercase": "text and tagged files",
    "documents": (
        "prose (file, line, paragraph, sentence), tables (document, line, paragraph, sentence) "
        "and tagged files (sentence, document, file)"
    ),
    "encoding": "text files",
    "column": "tables",
    "attribute": "CoNLL-U and vertical files",
    "keep_tags": "CoNLL-U and vertical files",
    "dtype": "files of token IDs",
    "eos": "token IDs",
    "vocabulary": "token IDs",
}


@dataclass(frozen=True)
class Source:
    """The files of one corpus, before their tokens are read. `stores` are saved corpora."""

    content: Content
    files: list[InputFile]
    skipped_paths: list[str]
    column_files: dict[str, ColumnFile]
    stores: list[TokenStore]

    @classmethod
    def from_arguments(cls, source: SourceOption, options: ReadOptions) -> Self:
        files, skipped_paths = select_files(source, options)
        column_files = {f.path: ColumnFile(f, options.column) for f in files if f.kind == "arrow"}
        examples: dict[Content, InputFile] = {}
        for file in files:
            has_ids = file.kind == "arrow" and column_files[file.path].content == "ids"
            examples.setdefault(_CONTENTS.get("ids" if has_ids else file.kind, "text"), file)
        if len(examples) > 1:
            mixture = " and ".join(f"{f.display_name} is {kind}" for kind, f in examples.items())
            hint = ", or give --dtype (dtype=) to read the IDs" if "token IDs" in examples else ""
            raise InvalidValueError(
                f"{mixture}, which cannot be one corpus; choose files with a glob such as "
                f"'{os.path.join(files[0].directory, '*' + files[0].suffix)}'"
                + (hint if options.dtype is None else "")
            )
        stores = [
            corpus_file.load_corpus(Path(file.path)) for file in files if file.kind == "corpus"
        ]
        return cls(next(iter(examples)), files, skipped_paths, column_files, stores)

    @property
    def has_tables(self) -> bool:
        return any(file.kind in (*TABLE_KINDS, "arrow") for file in self.files)

    def list_document_units(self, options: ReadOptions) -> tuple[str, ...]:
        if self.content != "text":
            return ("sentence", "document", "file") if self.content in TAGGED_CONTENTS else ()
        has_prose = any(file.kind == "text" for file in self.files)
        has_prose = has_prose and (self.has_tables or options.column is None)
        return ("file" if has_prose else "document", "line", "paragraph", "sentence")

    def uses_argument(self, name: str, options: ReadOptions) -> bool:
        """Return whether a given argument changes how this source is read."""
        is_tagged = self.content in TAGGED_CONTENTS
        is_text = self.content == "text"
        match name:
            case "format" | "lowercase":
                return is_text or is_tagged
            case "tokenizer":
                return is_text or (is_tagged and _get_given_tokenizer(options).is_built_in)
            case "documents":
                return options.documents in self.list_document_units(options)
            case "encoding":
                return is_tagged or (is_text and len(self.column_files) < len(self.files))
            case "column":
                return self.has_tables or (is_text and options.format is None)
            case "attribute" | "keep_tags":
                return is_tagged
            case "dtype":
                return self.content == "token IDs"
        if name == "eos" and any(store.eos is not None for store in self.stores):
            return False
        has_saved_ids = bool(self.stores) and all(map(has_plain_ids, self.stores))
        return self.content == "token IDs" or has_saved_ids

    def agrees_with_argument(self, name: str, options: ReadOptions) -> bool:
        """Return whether a given argument states what the files record anyway."""
        if name == "encoding":
            return bool(self.column_files) and normalize_encoding(options.encoding) == "utf-8"
        return bool(self.stores) and all(_is_recorded(name, options, s) for s in self.stores)


def _get_given_tokenizer(options: ReadOptions) -> TokenizerConfig:
    tokenizer = "words" if options.tokenizer is None else options.tokenizer
    return TokenizerConfig.from_arguments(tokenizer, options.lowercase is not False)


def _is_recorded(name: str, options: ReadOptions, store: TokenStore) -> bool:
    match name:
        case "tokenizer" | "lowercase":
            return store.tokenizer is not None and _matches_tokenizer(options, store.tokenizer)
        case "documents":
            return options.documents == store.document_unit
        case "attribute":
            return "/".join(parse_attribute(options.attribute)) == store.attribute
        case "eos":
            return options.eos == store.eos
        case "vocabulary":
            return create_vocabulary(options.vocabulary) == store.vocabulary
    return False


def _matches_tokenizer(options: ReadOptions, recorded: TokenizerConfig) -> bool:
    has_same_name = options.tokenizer is None or _get_given_tokenizer(options).name == recorded.name
    return has_same_name and options.lowercase in (None, recorded.lowercase)


def resolve_options(
    sources: list[Source], options: ReadOptions, tokenizer: TokenizerConfig | None
) -> list[ReadOptions]:
    """Return the arguments for each source, completed by what saved corpora record.

    An argument that no source uses is an error, unless it agrees with a source. `tokenizer` is
    that of a model which the sources will be compared with.
    """
    stores = [store for source in sources for store in source.stores]
    recorded = tokenizer or next((store.tokenizer for store in stores if store.tokenizer), None)
    if recorded is not None and not _matches_tokenizer(options, recorded):
        owner = "the model" if tokenizer else "the saved corpus"
        raise InvalidValueError(
            f"{owner} was made with the tokenizer '{recorded}'; omit --tokenizer and "
            "--lowercase or --no-lowercase (tokenizer=, lowercase=)"
        )
    table_sources = [source for source in sources if source.has_tables]
    # Prose is read as a table only if no source is one.
    own_options = [
        replace(options, column=None) if table_sources and not source.has_tables else options
        for source in sources
    ]
    given_names = [f.name for f in fields(options) if getattr(options, f.name) is not None]
    unused_names = [
        {name for name in given_names if not source.uses_argument(name, own)}
        for source, own in zip(sources, own_options, strict=True)
    ]
    for name in given_names:
        is_unused = all(name in names for names in unused_names)
        if is_unused and not any(source.agrees_with_argument(name, options) for source in sources):
            _raise_inapplicable(name, options, sources[0])
    resolved = []
    for source, own, names in zip(sources, own_options, unused_names, strict=True):
        own = replace(own, **dict.fromkeys(names))
        resolved.append(_inherit_settings(source, own, recorded, stores))
    return resolved


def _inherit_settings(
    source: Source,
    options: ReadOptions,
    tokenizer: TokenizerConfig | None,
    stores: list[TokenStore],
) -> ReadOptions:
    """Return `options` with the recorded tokenizer, document unit and attribute as defaults."""
    if source.content in ("token IDs", "a saved corpus"):
        return options
    if tokenizer is not None and tokenizer.is_built_in:
        options = replace(options, tokenizer=tokenizer)
    elif tokenizer is not None and options.tokenizer is None:
        raise InvalidValueError(
            f"{source.files[0].display_name} must be tokenized with {tokenizer.name}, as the "
            "training text was; give it with --tokenizer (tokenizer=)"
        )
    for store in stores:
        if options.documents is None and store.document_unit in source.list_document_units(options):
            options = replace(options, documents=store.document_unit)  # type: ignore[arg-type]
        if options.attribute is None and source.content in TAGGED_CONTENTS:
            options = replace(options, attribute=store.attribute)
    return options


def _raise_inapplicable(name: str, options: ReadOptions, source: Source) -> NoReturn:
    flag = "--input-format" if name == "format" else f"--{name.replace('_', '-')}"
    value = getattr(options, name)
    shown_value = repr(value) if name == "documents" else ""
    content: str = "a table" if source.has_tables and source.content == "text" else source.content
    if source.stores and name == "documents" and source.stores[0].document_unit:
        content += f" with documents={source.stores[0].document_unit!r}"
    raise InvalidValueError(
        f"{flag} ({name}={shown_value}) does not apply to {source.files[0].display_name}, which "
        f"is {content}; omit it. It applies to {_PURPOSES[name]}"
    )
