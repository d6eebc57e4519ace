from fastcount.runtime.arrays import ByteArray, Int32Array, Int64Array

def match_wildcard(
    word_offsets: Int64Array, word_bytes: ByteArray, pattern: bytes
) -> Int32Array: ...
