import pytest

from fastcount.text.topic_files import read_topics


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cat dog\n\n# animals\n  #ai  c#\u00a0x \n", [["cat", "dog"], ["#ai", "c#", "x"]]),
        ("\ufeffcat dog\r\nfox hen\r\n", [["cat", "dog"], ["fox", "hen"]]),
        ("new york, city\ncat dog", [["new york", "city"], ["cat", "dog"]]),
        ("new york\tcity, state\t\t", [["new york", "city, state"]]),
        ("new york;city;;\n;;;", [["new york", "city"]]),
        ("sep=;\n```csv\n猫，狗、鱼\n```", [["猫", "狗", "鱼"]]),
        ('"new york" city', [["new york", "city"]]),
        ('"cat dog",,\n"fox hen"', [["cat", "dog"], ["fox", "hen"]]),
        ("1,000 dollars , cents", [["1,000", "dollars", ",", "cents"]]),
        ("17,400,5\n17, 400", [["17", "400", "5"], ["17", "400"]]),
        (
            "Topic #0: cat dog\n2. fox hen\n3\t0.05\ta b",
            [["cat", "dog"], ["fox", "hen"], ["a", "b"]],
        ),
    ],
)
def test_layouts(text, expected, tmp_path):
    path = tmp_path / "topics.txt"
    path.write_bytes(text.encode())
    assert read_topics(path) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n \n", "has no topics"),
        (b"Topic 1,Topic 2\ncat,fox", "is a header"),
        (b",0,1\n0,cat,dog", "is a header"),
        (b'cat,"new\nyork",city', "line 1: a double quote is not closed"),
        (b'[["cat", "dog"]]', "line 1.*not a list of words"),
        (b'0.03*"cat" + 0.02*"dog"', "not a list of words"),
        ("cat dog".encode("utf-16"), "UTF-8"),
    ],
)
def test_other_files_are_refused(content, message, tmp_path):
    path = tmp_path / "topics.txt"
    path.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_topics(path)
