"""Writes input files in the working directory, by each format's published layout."""

import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import fastcount as fc
from support.reference import decode_documents

DOCUMENTS = [[1, 2, 3, 1, 2], [4, 5], [2, 1, 6]]
IDS = np.concatenate(DOCUMENTS)
SEQUENCES = [[1, 2], [3, 1, 2], [4, 5], [2, 1, 6]]  # the first document has two


def write_files(contents):
    """Write a mapping from paths to str or bytes, and create their directories."""
    for name, content in contents.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def read_documents(source, **options):
    return decode_documents(fc.read(source, **options))


def read_content(content, name="text.txt", **options):
    """Write one file, and return the documents that `fc.read` finds in it."""
    write_files({name: content})
    return read_documents(name, **options)


def write_llmc(magic=20240520, version=1, dtype="<u2"):
    header = struct.pack("<3i", magic, version, len(IDS)).ljust(1024, b"\0")
    write_files({"a.bin": header + IDS.astype(dtype).tobytes()})
    return ["a.bin"]


def write_megatron(dtype_code=8, dtype="<u2", document_index=(0, 2, 3, 4)):
    """Without `document_index`, write fairseq's layout."""
    lengths = np.array([len(sequence) for sequence in SEQUENCES], "<i4")
    pointers = (np.cumsum(lengths) - lengths).astype("<i8") * np.dtype(dtype).itemsize
    index = b"MMIDIDX\0\0" + struct.pack("<QBQ", 1, dtype_code, len(lengths))
    if document_index is not None:
        index += struct.pack("<Q", len(document_index))
    index += lengths.tobytes() + pointers.tobytes()
    index += np.array(document_index or (), "<i8").tobytes()
    write_files({"a.bin": IDS.astype(dtype).tobytes(), "a.idx": index})
    return ["a.bin", "a.idx"]


def write_datatrove(dtype="<u2"):
    IDS.astype(dtype).tofile("a.ds")
    np.cumsum([len(document) for document in DOCUMENTS]).astype("<u8").tofile("a.ds.index")
    return ["a.ds", "a.ds.index"]


def write_npy():
    np.save("a.npy", IDS.astype(">i4"))
    return ["a.npy"]


def build_padded_table():
    """Return `DOCUMENTS` as a slice of a table, with padding on both sides of the second row."""
    input_ids = [[9], DOCUMENTS[0], [-100, *DOCUMENTS[1], 0], DOCUMENTS[2]]
    attention_mask = [[1], [1] * 5, [0, 1, 1, 0], [1] * 3]
    columns = {
        "text": ["ignored"] * 4,
        "input_ids": pa.array(input_ids, pa.large_list(pa.int32())),
        "attention_mask": pa.array(attention_mask, pa.list_(pa.int8())),
    }
    return pa.table(columns)[1:]


def write_arrow_stream(name="a.arrow", table=None):
    table = build_padded_table() if table is None else table
    with pa.ipc.new_stream(name, table.schema) as writer:
        writer.write_table(table, max_chunksize=1)
    return [name]


def write_parquet():
    pq.write_table(build_padded_table(), "a.parquet", row_group_size=2)
    return ["a.parquet"]


def format_conllu_line(word_id, form, lemma="_", upos="_", xpos="_"):
    return "\t".join([str(word_id), form, lemma, upos, xpos, "_", "_", "_", "_", "_"]) + "\n"
