"""The options that turn sources into a corpus."""

import dataclasses
import functools
import glob
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import click

from fastcount.cli.options import PATH, RunOptions, SectionedOption, format_count, group_options
lazy from fastcount.corpus.corpus import Corpus, describe_store, get_store
lazy from fastcount.corpus.transforms import PRUNE_MODES, PruneMode
lazy from fastcount.formats.writers import infer_format
lazy from fastcount.plot import validate_plot_path
lazy from fastcount.readers.api import read_corpora
lazy from fastcount.readers.options import ReadOptions
lazy from fastcount.runtime.files import require_existing_path, validate_output_path
lazy from fastcount.runtime.validation import validate_choice, validate_integer
lazy from fastcount.text.tokenizer_config import TokenizerConfig

# A dataclass evaluates its annotations, and this alias keeps that from importing NumPy.
type PruneModeName = PruneMode

MAX_LISTED_FILES = 3

reading_option = functools.partial(click.option, cls=SectionedOption, section="Reading")
word_option = functools.partial(click.option, cls=SectionedOption, section="Changing words")


@dataclass(frozen=True)
class ReaderOptions:
    """A field is None unless its flag was given, so that the reader can refuse unused flags."""

    format: str | None = None
    tokenizer: str | None = None
    lowercase: bool | None = None
    documents: str | None = None
    encoding: str | None = None
    column: str | None = None
    attribute: str | None = None
    keep_tags: str | None = None
    dtype: str | None = None
    eos: int | None = None
    vocabulary: Path | None = None
    map_path: Path | None = None
    stopwords: Path | None = None
    min_word_count: int | None = None
    max_words: int | None = None
    prune_mode: PruneModeName | None = None

    def __post_init__(self) -> None:
        """Refuse invalid word options now, because they apply only after the corpus is read."""
        for path in (self.map_path, self.stopwords):
            if path is not None:
                require_existing_path(path)
        if self.min_word_count is not None:
            validate_integer(self.min_word_count, "--min-word-count", 0)
        if self.max_words is not None:
            validate_integer(self.max_words, "--max-words", 0)
        if self.prune_mode is not None:
            validate_choice(self.prune_mode, "--prune-mode", PRUNE_MODES)

    def validate_output(self, output: Path | None, inputs: Iterable[str | Path]) -> None:
        """Refuse an output that is an input. `read_corpus` checks the files of directories too."""
        if output is not None:
            option_paths = (self.tokenizer, self.vocabulary, self.map_path, self.stopwords)
            given_paths = [path for path in option_paths if path]
            validate_output_path(output, [*expand_globs(inputs), *given_paths])

    def validate_table_output(self, output: Path | None, inputs: Iterable[str | Path]) -> None:
        if output is not None:
            self.validate_output(output, inputs)
            infer_format(output)

    def validate_plot_output(self, output: Path | None, inputs: Iterable[str | Path]) -> None:
        if output is not None:
            self.validate_output(output, inputs)
            validate_plot_path(output)

    def drop_word_filters(self) -> Self:
        """Return the options of a ranking, whose word filters prune only with `--prune-mode`."""
        if self.prune_mode is not None:
            return self
        return dataclasses.replace(self, stopwords=None, min_word_count=None, max_words=None)

    def read_corpus(
        self,
        sources: Sequence[str],
        run: RunOptions,
        output: Path | None = None,
        describe_ids: bool = True,
        tokenizer: TokenizerConfig | None = None,
    ) -> Corpus:
        """Read the sources, print a summary line, then map and prune the words.

        Without `describe_ids` the summary does not scan the tokens, as a cluster's client requires.
        `tokenizer` is the one that a model records.
        """
        (corpus,) = self._read_corpora([sources], run, output, describe_ids, tokenizer)
        return self._change_words(corpus, run)

    def read_with_held_out(
        self,
        sources: Sequence[str],
        held_out_sources: Sequence[str],
        run: RunOptions,
        output: Path | None,
    ) -> tuple[Corpus, Corpus | None]:
        """Read a training corpus and any held-out corpus, with the same tokenizer."""
        if not held_out_sources:
            return self.read_corpus(sources, run, output), None
        train, held_out = self._read_corpora([sources, held_out_sources], run, output)
        # Only the training corpus decides which words are rare.
        held_out_options = dataclasses.replace(self, min_word_count=None, max_words=None)
        return self._change_words(train, run), held_out_options._change_words(held_out, run)

    def _read_corpora(
        self,
        source_lists: Sequence[Sequence[str]],
        run: RunOptions,
        output: Path | None,
        describe_ids: bool = True,
        tokenizer: TokenizerConfig | None = None,
    ) -> list[Corpus]:
        values = {
            field.name: getattr(self, field.name) for field in dataclasses.fields(ReadOptions)
        }
        corpora = read_corpora(
            [list(sources) for sources in source_lists],
            ReadOptions(**values),
            run.resources,
            tokenizer,
        )
        for corpus in corpora:
            if output is not None:
                validate_output_path(output, get_store(corpus).inputs)
            if not run.quiet:
                run.print_note(f"Read {describe_corpus(corpus, run, describe_ids)}")
        return corpora

    def _change_words(self, corpus: Corpus, run: RunOptions) -> Corpus:
        if self.map_path is not None:
            corpus = corpus.map(self.map_path)
        if (self.stopwords, self.min_word_count, self.max_words, self.prune_mode) == (None,) * 4:
            return corpus
        return corpus.prune(
            min_count=1 if self.min_word_count is None else self.min_word_count,
            max_size=self.max_words,
            stopwords=self.stopwords or (),
            mode=self.prune_mode or "gap",
            **run.keywords,
        )


reader_options = group_options(
    "reader",
    ReaderOptions,
    reading_option(
        "--input-format",
        "format",
        metavar="NAME",
        help="text, csv, tsv, jsonl, json, conllu or vertical. By default, each file's own.",
    ),
    reading_option(
        "--tokenizer",
        "tokenizer",
        metavar="NAME",
        help="words (the default), whitespace for tokenized text, or the path of a tokenizer.json.",
    ),
    reading_option(
        "--lowercase/--no-lowercase",
        "lowercase",
        default=None,
        help="Whether the words tokenizer converts to lower case. By default it does.",
    ),
    reading_option(
        "--documents",
        "documents",
        metavar="UNIT",
        help="The unit that no count crosses: file (the default for text), paragraph, line or "
        "sentence (the default for tagged files, which also have document).",
    ),
    reading_option(
        "--encoding",
        "encoding",
        metavar="NAME",
        help="The encoding of text files, such as cp1252. By default, UTF-8.",
    ),
    reading_option("--column", "column", metavar="NAME", help="The column to read from a table."),
    reading_option(
        "--attribute",
        "attribute",
        metavar="NAME",
        help="Of tagged files: form (the default), lemma, upos, xpos, a column number, or several "
        "joined as in lemma/upos.",
    ),
    reading_option(
        "--keep-tags",
        "keep_tags",
        metavar="LIST",
        help="Of tagged files, such as NOUN,ADJ. Other tokens leave gaps.",
    ),
    reading_option(
        "--dtype", "dtype", metavar="TYPE", help="The type of raw token IDs, such as uint16."
    ),
    reading_option("--eos", "eos", type=int, metavar="ID", help="The ID that ends a document."),
    reading_option(
        "--vocabulary",
        "vocabulary",
        type=PATH,
        help="The words of the token IDs: one on each line, or a tokenizer.json.",
    ),
    word_option(
        "--map",
        "map_path",
        type=PATH,
        help="Replace words. Each line has a word, a tab and its lemma or class.",
    ),
    word_option("--stopwords", "stopwords", type=PATH, help="Remove the words of this file."),
    word_option(
        "--min-word-count", "min_word_count", type=int, help="Remove words that occur fewer times."
    ),
    word_option(
        "--max-words", "max_words", type=int, help="Keep only this many of the most frequent words."
    ),
    word_option(
        "--prune-mode",
        "prune_mode",
        metavar="MODE",
        help="A removed word leaves a gap (gap, the default), nothing (delete) or <unk> (unknown).",
    ),
)


def expand_globs(sources: Iterable[str | Path]) -> list[Path]:
    """Replace each glob by its sorted matches. An existing path or an unmatched glob stays."""
    paths: list[Path] = []
    for source in map(Path, sources):
        matches = [] if source.exists() else sorted(glob.glob(str(source), recursive=True))
        paths += map(Path, matches or [str(source)])
    return paths


def describe_corpus(corpus: Corpus, run: RunOptions, describe_ids: bool) -> str:
    store = get_store(corpus)
    text = describe_store(store, run.resources) if describe_ids else f"{len(corpus):,} tokens"
    if skipped_files := store.skipped_files:
        names = ", ".join(path.name for path in skipped_files[:MAX_LISTED_FILES])
        names += ", ..." * (len(skipped_files) > MAX_LISTED_FILES)
        text += f"; skipped {format_count(len(skipped_files), 'file')}: {names}"
    return text
