import pytest

from brunt.proof.variants import with_call_markers


@pytest.mark.parametrize(
    "source",
    [
        b"def f(): return 1\n",
        b"def f():\n\t# note\n\tif True:\n\t\treturn 1\n",
        b"def f(\n):\r\n    '''Doc.'''\r\n    return 1\r\n",
        b"\xef\xbb\xbfs = '\xc3\xa9'\ndef f():\n    global s\n    return 1",
        b"# coding: latin-1\ns = '\xe9'\ndef f():\n @str\n def g(): pass\n return 1\n",
    ],
)
def test_a_function_leaves_its_mark_only_when_called(source, tmp_path):
    mark, names = tmp_path / "mark", {}
    exec(with_call_markers(source, "python", range(1, 9), mark), names)
    assert not mark.exists()

    assert (names["f"](), mark.exists()) == (1, True)
