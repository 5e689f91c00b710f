import asyncio
import gc
import logging
from pathlib import Path

import pytest

from kirtand.corpus import Line
from kirtand.engine.commands import ChooseLine
from kirtand.engine.screen import Status
from kirtand.outputs import desktop, sttm
from kirtand.outputs import relay as relay_module
from kirtand.outputs.engineio3 import MAX_BYTES
from kirtand.outputs.relay import probe_dialect
from kirtand.outputs.settings import SttmSettings
from kirtand.outputs.sttm import SttmOutput
from tests.outputs.peers import Relay, free_port, until

one_dialect = pytest.mark.parametrize("relay", [2], indirect=True)


@pytest.fixture
def quick_checks(monkeypatch):
    monkeypatch.setattr(sttm, "CHECK_S", 0.4)


@pytest.fixture
def lines(corpus):
    return corpus.shabad(1341).lines


@pytest.fixture
def pair(corpus, stage):
    def pair(relay, **changes):
        settings = {"relay": relay.url, "code": relay.code.lower(), "pin": relay.pin} | changes
        return stage.start(SttmOutput(SttmSettings(**settings), corpus))

    return pair


async def show(stage, relay, line):
    stage.show(line)
    await until(lambda: relay.screen == line.verse_id)


def sent(relay, kind):
    return [message for message in relay.received if message["type"] == kind]


async def checked(relay, times=2):
    """Wait until whatever was on its way has arrived."""
    goal = len(sent(relay, "request-control")) + times
    await until(lambda: len(sent(relay, "request-control")) >= goal)


@pytest.mark.parametrize("version", [2, 4])
@pytest.mark.parametrize("transports", [["polling", "websocket"], ["polling"]], ids=["websocket", "polling"])
async def test_lines_and_slides_reach_the_desktop_and_stopping_takes_them_down(version, transports, pair, stage, lines):
    with Relay(version, transports=transports) as relay:
        output = pair(relay)
        await show(stage, relay, lines[2])
        assert (output.connected, output.trouble) == (True, None)
        expected = {"host": "sttm-web", "pin": 4321, "shabadId": 1341, "verseId": lines[2].verse_id, "lineCount": 3}
        assert sent(relay, "shabad")[0].items() >= expected.items()
        for status, slide in [(Status.SIMRAN, "vwihgurU"), (Status.BLANK, "")]:
            stage.show(status=status)
            await until(lambda slide=slide: relay.screen == slide)
        await show(stage, relay, lines[3])
        relay.click(1341, lines[1].verse_id)
        await until(lambda: stage.commands == [ChooseLine(lines[1])])
        await stage.stop()
        await until(lambda: relay.screen == "")


@pytest.mark.parametrize("transports", [["polling", "websocket"], ["polling"]], ids=["websocket", "polling"])
async def test_the_client_keeps_version_3_alive(transports, pair, stage, lines):
    with Relay(2, transports=transports, pingInterval=50, pingTimeout=700) as relay:
        pair(relay)
        await show(stage, relay, lines[1])
        await asyncio.sleep(1)
        await show(stage, relay, lines[2])
        assert relay.joined == [transports[-1]]


async def test_the_probe_tells_the_dialect_and_joins_nothing(relay):
    assert await probe_dialect(relay.url + "/") == {2: 3, 4: 4}[relay.options["version"]]
    assert relay.joined == []


async def test_the_probe_explains_a_failure(presenter):
    with pytest.raises(OSError, match="refused the connection"):
        await probe_dialect(f"http://127.0.0.1:{free_port()}")
    with pytest.raises(OSError, match=r"does not speak Socket\.IO"):
        await probe_dialect(f"http://127.0.0.1:{presenter.port}")


@one_dialect
async def test_pairing_leaves_the_operators_screen_alone(relay, pair, stage, lines, quick_checks):
    relay.click(1341, lines[1].verse_id)
    pair(relay)
    await checked(relay)
    await stage.stop()
    assert relay.screens == [lines[1].verse_id]
    assert stage.commands == []


@one_dialect
async def test_echoes_and_checks_are_not_clicks_and_no_line_is_repeated(relay, pair, stage, corpus, quick_checks):
    pair(relay)
    shown = [corpus.verse(verse_id) for verse_id in (100, 101, 5000, 100)]
    for line in shown:
        await show(stage, relay, line)
        stage.show(line, poor_feed=True)
    await checked(relay)
    assert relay.screens == [line.verse_id for line in shown]
    assert stage.commands == []


@one_dialect
async def test_a_click_back_to_the_line_just_sent_wins(relay, pair, stage, lines):
    pair(relay)
    await show(stage, relay, lines[1])
    await show(stage, relay, lines[2])
    relay.click(1341, lines[1].verse_id)
    await until(lambda: stage.commands == [ChooseLine(lines[1])])
    await show(stage, relay, lines[4])
    assert [message["lineCount"] for message in sent(relay, "shabad")] == [2, 3, 5]


@one_dialect
async def test_a_click_that_crossed_our_line_on_the_way_wins(relay, pair, stage, lines, quick_checks):
    pair(relay)
    await show(stage, relay, lines[1])
    click = {"host": "sttm-desktop", "type": "shabad", "id": 1341, "highlight": lines[3].verse_id, "verseChange": False}
    relay.order("emit", "data", click)  # made before our line reached the desktop, and heard after
    await until(lambda: relay.screen == lines[3].verse_id)


@one_dialect
async def test_a_late_word_of_what_is_open_does_not_end_a_pause(relay, pair, stage, lines):
    output = pair(relay)
    stage.show(status=Status.PAUSED, paused=True)
    await until(lambda: output.connected)
    await asyncio.sleep(1.1)
    relay.order("emit", "data", {"host": "sttm-desktop", "type": "shabad", "id": 1341, "highlight": lines[1].verse_id})
    relay.click(1341, lines[2].verse_id)
    await until(lambda: ChooseLine(lines[2]) in stage.commands)
    assert stage.commands == [ChooseLine(lines[2])]


@one_dialect
async def test_blank_clears_a_line_that_we_did_not_send_and_only_once(relay, pair, stage, lines, quick_checks):
    relay.click(1341, lines[1].verse_id)  # as after a power cut
    pair(relay)
    await checked(relay)
    stage.show(status=Status.BLANK, blanked=True)
    await until(lambda: relay.screen == "")
    await checked(relay)
    relay.order("drop")
    await until(lambda: len(relay.joined) == 2)
    await checked(relay)
    assert len(sent(relay, "text")) == 1  # another would remove a slide that the operator has put up since


@one_dialect
async def test_only_a_phone_with_the_pin_is_obeyed(relay, pair, stage, lines):
    pair(relay)
    await show(stage, relay, lines[1])
    for pin, line in [(1111, lines[2]), ("4321", lines[3])]:
        relay.order(
            "phone", {"host": "sttm-web", "type": "shabad", "pin": pin, "shabadId": 1341, "verseId": line.verse_id}
        )
    await until(lambda: stage.commands)
    assert stage.commands == [ChooseLine(lines[3])]


@one_dialect
@pytest.mark.parametrize("letting_go", ["click", "sevadar", "idle"])
async def test_a_bani_keeps_us_off_the_screen(letting_go, relay, pair, stage, lines, quick_checks, monkeypatch):
    output = pair(relay)
    await show(stage, relay, lines[1])
    bani = {"host": "sttm-desktop", "type": "bani", "id": 21, "highlight": 7, "verseChange": False}
    relay.order("emit", "data", bani)
    await until(lambda: "operator" in (output.trouble or ""))
    stage.show(lines[2])
    await checked(relay, 1)
    assert relay.screens == [lines[1].verse_id]
    if letting_go == "click":
        relay.click(1341, lines[3].verse_id)
        await until(lambda: stage.commands)
    elif letting_go == "sevadar":
        stage.show(lines[2], confirmed=True)
        await until(lambda: relay.screen == lines[2].verse_id)
    else:
        monkeypatch.setattr(desktop, "OPERATOR_IDLE_S", 0.0)
        relay.order("emit", "data", bani)
        await checked(relay)
    await show(stage, relay, lines[4])
    assert output.trouble is None


@one_dialect
async def test_a_line_with_no_banidb_id_is_a_blank(relay, pair, stage, corpus, lines):
    output = pair(relay)
    await show(stage, relay, lines[1])
    stage.show(Line(corpus, corpus.verses + 50))
    await until(lambda: relay.screen == "")
    assert "only for Sri Guru Granth Sahib" in output.trouble
    await show(stage, relay, lines[2])
    assert len(sent(relay, "shabad")) == 2
    assert output.trouble is None


@pytest.mark.parametrize(("version", "answers_boolean"), [(2, False), (4, True)])
async def test_a_changed_pin_is_noticed_and_never_learnt(version, answers_boolean, pair, stage, lines, caplog):
    caplog.set_level(logging.DEBUG)
    with Relay(version, answers_boolean) as relay:
        output = pair(relay)
        await show(stage, relay, lines[1])
        relay.set_pin(87654321)
        stage.show(lines[2])
        await until(lambda: "refused the PIN" in (output.trouble or ""))
        assert not output.connected
        assert {message["pin"] for message in relay.received} == {4321}
        await stage.stop()
        pair(relay)
        await until(lambda: relay.screen == lines[2].verse_id)
    assert "87654321" not in caplog.text


@pytest.mark.parametrize(
    ("changes", "trouble"), [({"code": "AAA-AAA"}, "not know this code"), ({"pin": ""}, "not paired")]
)
@one_dialect
async def test_bad_pairing_is_explained(changes, trouble, relay, pair):
    output = pair(relay, **changes)
    assert trouble in await until(lambda: output.trouble)


async def test_a_refused_namespace_is_an_unknown_code(relay, pair, monkeypatch):
    monkeypatch.setattr(relay_module, "_namespace", lambda *_: asyncio.sleep(0, "/AAA-AAA"))
    output = pair(relay)
    assert "not know this code" in await until(lambda: output.trouble)


async def test_the_end_of_sync_is_noticed(relay, pair, stage, lines):
    output = pair(relay)
    await show(stage, relay, lines[1])
    relay.order("emit", "close")
    assert "not know this code" in await until(lambda: output.trouble)


@one_dialect
async def test_a_blank_that_an_absent_desktop_missed_is_sent_again(relay, pair, stage, lines, quick_checks):
    output = pair(relay)
    await show(stage, relay, lines[1])
    relay.desktop(False)
    stage.show(None)
    assert "SikhiToTheMax is not answering" in await until(lambda: output.trouble)
    relay.desktop(True)
    await until(lambda: relay.screen == "" and output.connected)


@one_dialect
async def test_a_line_missed_between_checks_is_sent_again(relay, pair, stage, lines, monkeypatch):
    monkeypatch.setattr(sttm, "CHECK_S", 1.2)
    pair(relay)
    await show(stage, relay, lines[1])
    relay.desktop(False)
    stage.show(lines[2])
    await until(lambda: len(sent(relay, "shabad")) == 2)
    relay.desktop(True)
    await until(lambda: relay.screen == lines[2].verse_id)


@pytest.mark.parametrize(("fault", "repair"), [("kill", "start"), ("stall", "resume")])
async def test_after_an_outage_only_the_newest_line_is_sent(fault, repair, relay, pair, stage, lines, quick_checks):
    output = pair(relay)
    await show(stage, relay, lines[1])
    getattr(relay, fault)()
    await until(lambda: output.trouble and not output.connected)
    for line in lines[2:5]:
        stage.show(line)
        await asyncio.sleep(0.01)
    getattr(relay, repair)()
    await until(lambda: relay.screen == lines[4].verse_id)
    assert set(relay.screens) - {""} == {lines[1].verse_id, lines[4].verse_id}
    assert (output.connected, output.trouble) == (True, None)


async def test_a_stalled_relay_cannot_hold_up_stopping(relay, pair, stage, lines):
    pair(relay)
    await show(stage, relay, lines[1])
    relay.stall()
    await asyncio.wait_for(stage.stop(), 4)  # less than any of its timeouts
    relay.resume()
    await until(lambda: relay.screen == "")


async def test_dropped_connections_leave_nothing_behind(relay, pair, stage, lines):
    def held():
        gc.collect()
        return len(asyncio.all_tasks()), len(list(Path("/proc/self/fd").iterdir()))

    before = held()
    pair(relay)
    for line in lines[1:3]:
        await show(stage, relay, line)
        joins = len(relay.joined)
        relay.order("drop")
        await until(lambda joins=joins: len(relay.joined) > joins)
    await stage.stop()
    await until(lambda: all(now <= then for now, then in zip(held(), before, strict=True)))


async def test_nonsense_from_the_relay_is_ignored(relay, pair, stage, lines):
    pair(relay)
    await show(stage, relay, lines[1])
    for event in [["data"], ["data", 5], ["data", {}], ["data", {"type": []}], ["other", "ੴ🙏"], ["data", {"pin": {}}]]:
        relay.order("emit", *event)
    await show(stage, relay, lines[2])
    assert (len(relay.joined), stage.commands) == (1, [])


async def test_stopping_just_as_the_desktop_answers_is_not_lost(corpus):
    output = SttmOutput(SttmSettings(code="ABC-DEF", pin="1234"), corpus)
    output._asking, output._send = asyncio.Lock(), lambda message: asyncio.sleep(0)
    asking = asyncio.create_task(output._request_control())
    await asyncio.sleep(0.01)
    output._hear_answer(True)
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking


@pytest.mark.parametrize("version", [2, 4])
@pytest.mark.parametrize("transports", [["polling"], ["polling", "websocket"]])
async def test_a_message_past_the_limit_ends_the_connection(pair, stage, lines, version, transports):
    with Relay(version, transports=transports) as relay:
        pair(relay)
        await show(stage, relay, lines[1])
        relay.order("emit", "data", "x" * MAX_BYTES)
        await until(lambda: len(relay.joined) > 1)
        await show(stage, relay, lines[2])
