import pytest

from kirtand.atomic import replacing


def test_a_file_changes_only_when_its_draft_is_finished(tmp_path):
    first, second = tmp_path / "first", tmp_path / ("s" * 255)
    first.write_text("old")
    with replacing(first) as one, replacing(second) as other:
        one.write_text("new")
        other.write_text("other")
        assert (first.read_text(), second.exists()) == ("old", False)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {first: "new", second: "other"}


def test_an_interruption_leaves_the_old_file_and_no_draft(tmp_path):
    def interrupted():
        with replacing(tmp_path / "file") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
