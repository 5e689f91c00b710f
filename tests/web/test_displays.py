"""The pages that the sangat sees, in Chromium."""

import asyncio
import io
import signal

import pytest
from PIL import Image
from playwright.async_api import expect

from kirtand.web import FONT
from kirtand.web.gate import PIN_HEADER
from kirtand.web.pages import PAGES
from tests.web.browser import HD, PHONE, UHD, assert_accessible, assert_easy_to_touch, files_loaded
from tests.web.conftest import FIRST_VERSE, HALL, LONGEST, RAHAO, SHABAD_ID, SHORTEST

pytestmark = pytest.mark.asyncio(loop_scope="module")

EVERYTHING = "?translation=english&next=1&ang=1"
TEXT_BOX = """() => {
    const range = document.createRange();
    range.selectNodeContents(document.getElementById("slide"));
    const { left, top, right, bottom } = range.getBoundingClientRect();
    return [left / innerWidth, top / innerHeight, right / innerWidth, bottom / innerHeight];
}"""


def shown(page):
    return page.locator("#slide .gurmukhi:not(.next)")


@pytest.mark.parametrize("path", ["display", f"display{EVERYTHING}&larivaar=1", f"overlay{EVERYTHING}"])
async def test_the_longest_and_shortest_lines_are_large_and_never_clipped(daemon, corpus, open_page, path):
    page = await open_page(f"{daemon.url}/{path}")
    for key in (LONGEST, SHORTEST):
        daemon.post("line", line=key)
        text = corpus.line(key).text
        await expect(shown(page)).to_have_text(text.replace(" ", "") if "larivaar" in path else text)
        for width, height in (PHONE, HD, UHD):
            await page.set_viewport_size({"width": width, "height": height})
            await page.evaluate("new Promise(requestAnimationFrame)")
            left, top, right, bottom = await page.evaluate(TEXT_BOX)
            assert 0 < left < right < 1
            assert 0 < top < bottom < 1
            if "overlay" in path:
                assert top > 2 / 3
            else:
                assert max(right - left, bottom - top) > 0.45
    assert await page.evaluate("[...document.fonts].some((font) => font.status === 'loaded')")


async def test_the_display_shows_what_its_options_ask_for_and_remembers_them(daemon, corpus, open_page):
    daemon.post("line", verse_id=RAHAO)
    page = await open_page(f"{daemon.url}/display?translation=ENGLISH&theme=nonsense", HD)
    await expect(page.locator(".meaning")).to_have_text("<b>Meaning</b> 2")
    await expect(page.locator("#place")).to_have_text("Ang 1299 · Guru Arjan Dev Ji")
    await assert_accessible(page)
    await page.get_by_role("button", name="Options").click()
    for label in ("ਪੰਜਾਬੀ", "Light", "The next line", "Roman letters", "Ang and author"):
        await page.get_by_label(label).click()
    await assert_accessible(page)
    await assert_easy_to_touch(page)
    await page.goto(f"{daemon.url}/display")
    await expect(page.locator("#slide > *")).to_have_text(
        [corpus.verse(RAHAO).text, "ਅਰਥ 2", corpus.verse(RAHAO + 1).text]
    )
    await expect(page.locator("#place")).to_be_empty()
    await expect(page.locator("html")).to_have_attribute("data-theme", "light")
    daemon.post("waheguru")
    await expect(page.locator("#slide")).to_have_text("ਵਾਹਿਗੁਰੂ")


async def test_the_overlay_is_transparent_but_for_its_line(daemon, open_page):
    async def painted():
        return Image.open(io.BytesIO(await page.screenshot(omit_background=True))).getchannel("A").getbbox()

    daemon.post("line", verse_id=RAHAO)
    page = await open_page(f"{daemon.url}/overlay", HD)
    await expect(shown(page)).to_be_visible()
    assert (await painted())[1] > HD[1] * 2 / 3
    daemon.post("blank")
    await expect(page.locator("#slide")).to_be_empty()
    assert await painted() is None


async def test_pages_clear_when_the_daemon_dies_or_hangs_and_come_back(start_daemon, silence, corpus, open_page):
    daemon = start_daemon(silence)
    daemon.post("line", verse_id=RAHAO)
    daemon.post("pin")
    display, follow = [await open_page(f"{daemon.url}/{name}?translation=english") for name in ("display", "follow")]
    control = await open_page(f"{daemon.url}/control#pin={daemon.pin}")
    lines = [shown(display), follow.locator("[aria-current] .gurmukhi"), control.locator("#shown .gurmukhi")]

    async def all_show(*texts):
        for line in lines:
            await expect(line).to_have_text(list(texts))

    await all_show(corpus.verse(RAHAO).text)
    daemon.kill()
    await all_show()
    await expect(control.locator("#trouble")).to_contain_text("cannot be reached")
    await display.clock.install()
    await asyncio.to_thread(daemon.start)
    await all_show(corpus.verse(RAHAO).text)
    daemon.process.send_signal(signal.SIGSTOP)
    await display.clock.fast_forward(9000)
    await expect(display.locator("#slide")).to_be_empty()
    daemon.process.send_signal(signal.SIGCONT)
    await all_show(corpus.verse(RAHAO).text)


async def test_follow_scrolls_with_the_singer_in_each_readers_own_way(daemon, corpus, open_page):
    lines = corpus.shabad(SHABAD_ID).lines
    one, other = [await open_page(f"{daemon.url}/follow", (360, 500), reduced_motion="reduce") for _ in range(2)]
    await expect(one.get_by_role("status")).to_contain_text("will appear here")
    await expect(one.locator("h1")).to_have_text(HALL)
    daemon.post("line", verse_id=FIRST_VERSE)
    await other.get_by_role("button", name="Options").click()
    for label in ("Roman", "ਪੰਜਾਬੀ", "Largest", "Dark"):
        await other.get_by_label(label, exact=True).click()
    await other.get_by_role("button", name="Done").click()
    daemon.post("line", line=lines[-1].key)
    await expect(one.locator(".line .gurmukhi")).to_have_text([line.text for line in lines])
    await expect(one.locator("[aria-current] .meaning")).to_have_text("<b>Meaning</b> 5")
    await expect(other.locator("[aria-current] .meaning")).to_have_text("ਅਰਥ 5")
    await expect(other.locator(".gurmukhi")).to_have_count(0)
    for page in (one, other):
        await expect(page.locator("[aria-current]")).to_be_in_viewport(ratio=0.9)
        await assert_accessible(page)

    await one.mouse.move(100, 300)
    await one.mouse.wheel(0, -5000)
    await expect(one.locator(".line").first).to_be_in_viewport()
    daemon.post("line", line=lines[-2].key)
    await expect(one.locator("[aria-current] .gurmukhi")).to_have_text(lines[-2].text)
    await expect(one.locator("[aria-current]")).not_to_be_in_viewport()
    await assert_easy_to_touch(one)
    await one.get_by_role("button", name="Back to the line").click()
    await expect(one.locator("[aria-current]")).to_be_in_viewport(ratio=0.9)
    daemon.post("blank")
    await expect(one.locator(".line")).to_have_count(0)


async def test_the_home_page_leads_to_follow(daemon, open_page):
    page = await open_page(daemon.url)
    await expect(page.locator("h1")).to_have_text(HALL)
    await expect(page.locator("#address")).to_have_text(f"{daemon.url}/follow")
    assert await page.evaluate("document.images[0].decode().then(() => document.images.length)") == 1
    await assert_accessible(page)
    await assert_easy_to_touch(page)


@pytest.mark.slow
async def test_each_page_is_under_150_kb_and_asks_only_the_box(daemon, open_page):
    daemon.post("line", verse_id=RAHAO)
    for path in PAGES:
        page = await open_page(daemon.url + path)
        loaded = await files_loaded(page)
        assert all(url.startswith(daemon.url) for url in loaded)
        assert FONT.stat().st_size < sum(loaded.values()) < 150_000
        await page.close()


async def test_a_display_that_holds_the_pin_stays_lit_in_a_lockout(start_daemon, silence, corpus, open_page):
    daemon = start_daemon(silence)
    daemon.post("line", line=SHORTEST)
    page = await open_page(f"{daemon.url}/api/about")
    guesses = [await page.request.get(f"{daemon.url}/api/recent", headers={PIN_HEADER: "0"}) for _ in range(6)]
    assert guesses[-1].status == 429
    await page.goto(f"{daemon.url}/display#pin={daemon.pin}")
    await expect(shown(page)).to_have_text(corpus.line(SHORTEST).text)
