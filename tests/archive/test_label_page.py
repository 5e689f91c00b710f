import json
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
import pytest_asyncio
from playwright.async_api import expect
from yarl import URL

from kirtand.archive.label.labels import Draft, Labels
from kirtand.archive.label.server import Desk, serve
from kirtand.archive.label.sound import prepare_sound
from kirtand.audio.sample import SAMPLE
from kirtand.engine.spans import Span
from tests.web.browser import HD, assert_accessible

pytestmark = pytest.mark.asyncio(loop_scope="module")

FIRST = [(1, 6, 1), (6, 12, 2), (16, 20, 3)]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return prepare_sound(SAMPLE, tmp_path_factory.mktemp("sound") / "audio.wav")


@pytest_asyncio.fixture(loop_scope="module")
async def desk(sound, lines, corpus, tmp_path, open_page):
    labels = Labels(tmp_path, "<i>a", sound.duration_s)
    spans = [Span(start, end, lines[number], 0.6 if number == 3 else 1.0) for start, end, number in FIRST]
    labels.save(Draft.of(spans, sound.duration_s))
    async with AsyncExitStack() as server:

        async def start(port):
            return await server.enter_async_context(serve(Desk(labels, sound, spans[:1]), port))

        async def press(keys):
            for key in keys.split():
                await desk.page.keyboard.press(key)

        async def saved():
            await expect(desk.page.locator("#saved")).to_contain_text("Saved to")
            return [(mark.start, mark.end, corpus.line(mark.line).line_idx) for mark in labels.load().marks]

        url = await start(0)
        desk = SimpleNamespace(labels=labels, url=url, start=start, stop=server.aclose, press=press, saved=saved)
        desk.page = await open_page(url, HD)
        await saved()
        yield desk


async def drag(page, edge, by_s, duration_s):
    box, view = await edge.bounding_box(), await page.locator("#view").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + 60
    await page.mouse.move(x, y)
    await page.mouse.down()
    await page.mouse.move(x + by_s / duration_s * view["width"], y, steps=3)
    await page.mouse.up()


async def test_it_plays_over_the_waveform_and_names_the_line(desk, lines):
    page = desk.page
    await expect(page.locator("h1")).to_have_text("<i>a")
    await expect(page.locator("#shown")).to_have_text(lines[1].text)
    painted = "(canvas) => canvas.getContext('2d').getImageData(0, 80, canvas.width, 1).data.filter(Boolean).length"
    assert await page.locator("#wave").evaluate(painted) > 400
    await desk.press("k k Shift+ArrowLeft")
    await expect(page.locator("#text")).to_have_text(lines[1].text)
    await desk.press("Space")
    await expect(page.locator("#text")).to_have_text(lines[2].text)
    await desk.press("Space d")
    await expect(page.locator("#text")).to_have_text(lines[3].text)
    await assert_accessible(page)


async def test_dragging_moves_a_shared_boundary_and_shift_parts_it(desk, sound):
    await drag(desk.page, desk.page.locator(".edge.end").first, 2, sound.duration_s)
    first, second, _ = await desk.saved()
    assert first[1] == second[0] == pytest.approx(8, abs=0.05)
    await desk.page.keyboard.down("Shift")
    await drag(desk.page, desk.page.locator(".edge.end").first, -20, sound.duration_s)
    await desk.page.keyboard.up("Shift")
    assert (await desk.saved())[:2] == [(1, 1.1, 1), second]
    await desk.press("Control+z Control+z")
    assert await desk.saved() == FIRST


async def test_every_edit_by_keyboard_can_be_undone_and_redone(desk):
    steps = [
        ("k ArrowDown", [(1, 6, 2), (6, 12, 2), (16, 20, 3)]),
        ("m", [(1, 12, 2), (16, 20, 3)]),
        ("ArrowRight s 5", [(1, 3, 2), (3, 12, 5), (16, 20, 3)]),
        ("ArrowRight i", [(1, 5, 2), (5, 12, 5), (16, 20, 3)]),
        ("k ArrowLeft o", [(1, 5, 2), (5, 14, 5), (16, 20, 3)]),
        ("n", [(1, 5, 2), (5, 14, 5), (14, 16, 5), (16, 20, 3)]),
        ("j Delete", [(1, 5, 2), (14, 16, 5), (16, 20, 3)]),
    ]
    for keys, expected in steps:
        await desk.press(keys)
        assert await desk.saved() == expected, keys
    await desk.press("Control+z " * 8)
    assert await desk.saved() == FIRST
    await desk.press("Control+Shift+z " * 8)
    assert await desk.saved() == steps[-1][1]


async def test_a_new_segment_stops_at_a_neighbour_whose_time_was_typed_by_hand(desk):
    case = json.loads(desk.labels.path.read_bytes())
    case["segments"][2]["start"] = 15.996
    desk.labels.path.write_text(json.dumps(case))
    await desk.page.reload()
    await desk.saved()
    await desk.press("k k k ArrowLeft n")
    assert len(await desk.saved()) == 4


async def test_search_changes_one_line_or_a_whole_shabad(desk, corpus):
    await desk.press("k k f")
    await desk.page.keyboard.type("#1341")
    await desk.press("Shift+Enter")
    await expect(desk.page.locator("#lines-title")).to_contain_text("1341")
    assert [mark[2] for mark in await desk.saved()] == [0, 1, 2]
    await desk.press("f")
    await desk.page.locator("#query").fill("ਪੋਥੀ ਪਰਮੇਸਰ ਕਾ ਥਾਨੁ")
    await desk.press("Enter")
    await expect(desk.page.locator("#lines-title")).to_contain_text("4377")
    await desk.saved()
    assert [corpus.line(mark.line).shabad.shabad_id for mark in desk.labels.load().marks] == [1341, 4377, 1341]


async def test_only_a_person_saying_so_makes_it_reviewed(desk):
    await desk.press("k 4")
    await desk.saved()
    assert not desk.labels.load().reviewed
    await desk.page.get_by_label("I have reviewed").check()
    await desk.saved()
    assert all('"label_status": "reviewed"' in path.read_text("utf-8") for path in desk.labels.path.parent.iterdir())


async def reopen(desk):
    context = desk.page.context
    await desk.page.close()
    desk.page = await context.new_page()


async def test_closing_the_tab_keeps_the_edits_and_their_history(desk):
    await desk.press("k 3 4")
    await reopen(desk)
    await desk.page.goto(desk.url)
    assert (await desk.saved())[0] == (1, 6, 4)
    await desk.press("Control+z Control+z")
    assert await desk.saved() == FIRST


@pytest.mark.parametrize("closed", [False, True])
async def test_edits_made_while_the_server_is_down_are_saved_when_it_returns(desk, closed):
    await desk.stop()
    await desk.press("k 4")
    await expect(desk.page.locator("#saved")).to_contain_text("Not saved")
    if closed:
        await reopen(desk)
    await desk.start(URL(desk.url).port)
    if closed:
        await desk.page.goto(desk.url)
    assert (await desk.saved())[0] == (1, 6, 4)


async def test_a_stale_tab_cannot_undo_newer_work(desk):
    desk.labels.save(Draft(marks=[]))
    await desk.press("k 4")
    await expect(desk.page.locator("#saved")).to_contain_text("changed in another tab")
    await desk.page.reload()
    assert await desk.saved() == []
