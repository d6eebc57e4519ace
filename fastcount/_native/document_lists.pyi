from fastcount.runtime.arrays import CodeArray, Int64Array

def build_token_lists(
    codes: CodeArray, offsets: Int64Array, tokens: list[str] | list[int]
) -> list[list[str] | list[int]]: ...
