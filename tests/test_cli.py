"""What all the commands have in common."""

from contextlib import suppress

import pytest

from kirtand.cli import bench, main

NAME = "ਸ਼ਬਦ\x1b[2J\r\x9b"


@pytest.mark.parametrize(
    ("program", "arguments"),
    [
        (main, ["follow", NAME]),
        (main, ["follow", "a.mp3", NAME]),
        (main, ["pair", "--config", NAME]),
        (main, ["programme", "--replay", NAME]),
        (main, ["caption", "a.mp3", "--jobs", "1", f"--{NAME}"]),
        (bench, ["--gt", NAME]),
        (bench, ["--gt", "a", NAME]),
        (bench, ["info", NAME]),
    ],
    ids=lambda value: ascii(getattr(value, "__name__", value)),
)
def test_a_name_in_an_error_cannot_steer_the_terminal(program, arguments, capsys):
    with suppress(SystemExit):
        program.main(arguments)
    assert "ਸ਼ਬਦ?[2J??" in capsys.readouterr().err
