import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kirtand.corpus import Line
from kirtand.engine.commands import ChooseLine
from kirtand.engine.screen import Status
from kirtand.outputs import shabados
from kirtand.outputs.settings import ShabadOsSettings
from kirtand.outputs.shabados import ShabadOsOutput, read_frame
from kirtand.outputs.shabados_ids import find_line, line_id, shabad_id
from tests.outputs.peers import Presenter, until


@pytest.fixture
def lines(corpus):
    return corpus.shabad(1341).lines


@pytest.fixture
def presenter(lines):
    with Presenter({shabad_id(lines[0]): [line_id(line) for line in lines]}) as presenter:
        yield presenter


@pytest.fixture
def output(corpus, stage, presenter):
    async def start():
        output = stage.start(ShabadOsOutput(ShabadOsSettings(host="127.0.0.1", port=presenter.port), corpus))
        await until(lambda: output.connected)
        return output

    return start


async def show(stage, presenter, line):
    stage.show(line)
    await until(lambda: presenter.screen == line_id(line))


def test_ids_are_those_of_the_shabad_os_database(corpus):
    assert (shabad_id(corpus.verse(1)), line_id(corpus.verse(1))) == ("DMP", "0NVY")
    assert shabad_id(Line(corpus, corpus.verses)) == "KKH"
    assert [line_id(corpus.verse(verse_id)) for verse_id in (9065, 553, 21278)] == ["FNS5", "8GAV", "DWWY"]
    assert [find_line(corpus, name).verse_id for name in ("0NVY", "RBP6", "8VJG", "8GAV")] == [1, 2, 9065, 552]
    assert find_line(corpus, "none") is None


async def test_it_opens_a_shabad_once_moves_within_it_and_clears(output, presenter, stage, corpus, lines):
    await output()
    dasam = Line(corpus, corpus.verses + 5)
    for line in (lines[1], lines[2]):
        await show(stage, presenter, line)
    stage.show(status=Status.SIMRAN)
    await until(lambda: presenter.screen is None)
    await show(stage, presenter, dasam)
    await stage.stop()
    await until(lambda: presenter.screen is None)
    assert [(frame["event"], frame["payload"].get("shabadId")) for frame in presenter.received] == [
        ("shabads:current", shabad_id(lines[1])),
        ("lines:current", None),
        ("lines:current", None),
        ("shabads:current", "KKH"),
        ("lines:current", None),
    ]
    assert stage.commands == []


async def test_quick_changes_end_on_the_newest(output, presenter, stage, corpus, lines):
    await output()
    for line in [corpus.verse(9), *lines]:
        stage.show(line)
        await asyncio.sleep(0.001)
    await until(lambda: presenter.screen == line_id(lines[-1]))
    await stage.stop()
    await until(lambda: presenter.screen is None)
    assert presenter.screens[-2] == line_id(lines[-1])
    assert stage.commands == []


async def test_the_operator_wins(output, presenter, stage, lines):
    presenter.click(shabad_id(lines[0]), line_id(lines[0]))
    link = await output()
    presenter.click(shabad_id(lines[3]), line_id(lines[3]))
    await until(lambda: stage.commands == [ChooseLine(lines[3])])
    presenter.click(None, None)
    assert "operator" in await until(lambda: link.trouble)
    stage.show(lines[4], confirmed=True)
    await asyncio.sleep(0.05)
    assert presenter.received == []
    presenter.click(shabad_id(lines[1]), line_id(lines[1]))
    await until(lambda: link.trouble is None)
    await show(stage, presenter, lines[2])


async def test_a_click_wins_over_a_line_that_the_engine_was_already_deciding(output, presenter, stage, lines):
    stage.obey = stage.commands.append
    await output()
    presenter.click(shabad_id(lines[3]), line_id(lines[3]))
    await until(lambda: stage.commands)
    await show(stage, presenter, lines[1])
    await show(stage, presenter, lines[3])


async def test_a_bani_that_runs_on_is_not_the_sevadar_taking_the_screen_back(output, presenter, stage, corpus, lines):
    link = await output()
    pauri_5, pauri_40 = corpus.shabad(333375).lines[-1], corpus.shabad(333376).lines[0]
    presenter.click(shabad_id(pauri_5), line_id(pauri_5))
    presenter.click(None, None)
    await until(lambda: link.trouble and stage.commands)
    await asyncio.sleep(0.02)
    for line in (pauri_40, corpus.verse(pauri_40.verse_id + 10), lines[1]):
        stage.show(line, confirmed=True)
        await asyncio.sleep(0.02)
    await until(lambda: presenter.screen == line_id(lines[1]))
    assert len(presenter.received) == 1


@pytest.mark.parametrize(("fault", "repair"), [("kill", "start"), ("stall", "resume")])
async def test_it_comes_back_with_the_newest_line(fault, repair, output, presenter, stage, lines, monkeypatch):
    monkeypatch.setattr(shabados, "TIMEOUT_S", 0.7)
    link = await output()
    await show(stage, presenter, lines[1])
    getattr(presenter, fault)()
    await until(lambda: link.trouble and not link.connected)
    stage.show(lines[2])
    getattr(presenter, repair)()
    await show(stage, presenter, lines[3])
    assert stage.commands == []


payloads = st.recursive(
    st.none() | st.integers() | st.text("ab"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["lines", "id"]), inner),
)


@given(
    event=st.sampled_from(["ready", "lines:current", "banis:current", "status"]),
    payload=payloads,
    cut=st.integers(0, 3),
)
def test_any_frame_is_read_or_ignored(event, payload, cut):
    text = json.dumps({"event": event, "payload": payload})
    frame = read_frame(text[: len(text) - cut])
    assert frame is None or (frame.event == event != "status" and not cut)
