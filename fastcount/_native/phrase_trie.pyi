from fastcount.runtime.arrays import CodeArray, Int32Array, Int64Array

class PhraseTrie:
    def __init__(self, codes: Int32Array, offsets: Int64Array, table_length: int) -> None: ...
    def merge_range(
        self,
        codes: CodeArray,
        start: int,
        stop: int,
        document_ends: Int64Array,
        merged_ids: Int32Array,
        merged_ends: Int64Array,
    ) -> tuple[int, int]: ...
