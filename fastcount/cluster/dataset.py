"""Writes a count table as a directory of Parquet files, one for each range of keys."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import override

from dask.delayed import Delayed

from fastcount.cluster import graph
from fastcount.cluster.session import Session
from fastcount.engine.block import Block
from fastcount.runtime import files
from fastcount.runtime.errors import OutputExistsError
from fastcount.runtime.resources import Resources
from fastcount.table import table_file
from fastcount.table.export import BatchExporter, build_schema
from fastcount.table.file_source import is_saved_table
from fastcount.table.marginals import Marginals
from fastcount.table.source import TableMetadata, TableSource


def validate_dataset_path(output: files.PathLike) -> Path:
    """Return `output` as an absolute path, if it is absent, empty or an earlier dataset."""
    directory = files.validate_output_path(output, is_directory=True).absolute()
    names = set(os.listdir(directory)) if directory.exists() else set()
    part_names = {path.name for path in directory.glob("part-*.parquet")}
    has_only_dataset_files = names - part_names == {table_file.DATASET_METADATA}
    if names and not (has_only_dataset_files and is_saved_table(directory)):
        raise OutputExistsError(
            f"{directory} contains other files, which would be lost; name a new directory"
        )
    return directory


@dataclass(frozen=True)
class DatasetWriter:
    """One table. `finish_block` turns the summed counts of a key range into its entries."""

    metadata: TableMetadata
    marginals: Marginals
    measures: list[str]
    decode: bool
    finish_block: Callable[[Block], Block]

    def write_parts(self, session: Session, blocks: Sequence[Delayed], directory: Path) -> None:
        """Have the workers write `blocks`, and replace `directory` once all have succeeded."""
        part_names = [f"part-{index:06}.parquet" for index in range(len(blocks))]
        writer, resources = map(graph.create_constant, (self, session.task_resources))
        with files.write_atomically(directory, is_directory=True) as temporary:
            tasks = [
                graph.create_task(
                    DatasetWriter._write_part, writer, block, temporary / name, resources
                )
                for block, name in zip(blocks, part_names, strict=True)
            ]
            session.compute_nodes("Counting", tasks)
            for partial_file in temporary.glob(".*"):  # left by a worker that died
                partial_file.unlink()
            has_words = self.metadata.codebook.vocabulary is not None
            table_file.write_dataset_metadata(
                temporary,
                build_schema(self.metadata, self.measures, self.decode, for_storage=True),
                self.metadata,
                self.marginals,
                session.frequencies if has_words else None,
                part_names,
            )

    def _write_part(self, block: Block, path: Path, resources: Resources) -> None:
        # `finish_block` may modify its argument, which Dask can pass to a retry of this task.
        source = _RangeSource(
            self.finish_block(block.copy()), self.metadata, self.marginals, resources
        )
        exporter = BatchExporter(source, self.measures, self.decode, for_storage=True)
        table_file.write_part(path, exporter.schema, exporter.iter_batches(), resources)


@dataclass
class _RangeSource(TableSource):
    """One range of keys, with the marginals of the whole table."""

    block: Block
    metadata: TableMetadata
    marginals: Marginals
    resources: Resources

    @override
    def map_blocks[Result](self, consume: Callable[[Block], Result]) -> Iterator[Result]:
        yield consume(self.block)

    @override
    def get_marginals(self) -> Marginals:
        return self.marginals

    @override
    def get_frequencies(self) -> None:
        return None
