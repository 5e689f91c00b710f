"""The sevadar's pages, in Chromium."""

import pytest
from playwright.async_api import expect

from kirtand.audio.sample import SAMPLE_SHABAD_ID
from kirtand.corpus.translations import Translations
from kirtand.engine.screen import Candidate, Screen
from kirtand.web.views import state_json
from tests.outputs.peers import until
from tests.web.browser import HD, assert_accessible, assert_easy_to_touch
from tests.web.conftest import FIRST_VERSE, HALL, RAHAO, SHABAD_ID

pytestmark = pytest.mark.asyncio(loop_scope="module")

SETTLE_MS = 650  # the page ignores a tap on something that has only just arrived


@pytest.fixture
def open_control(open_page):
    async def open_control(daemon, *size, **options):
        page = await open_page(f"{daemon.url}/control#pin={daemon.pin}", *size, has_touch=True, **options)
        await expect(page.locator("[data-mode][aria-pressed=true]")).to_be_visible()
        return page

    return open_control


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def shown(page):
    return page.locator("#shown .gurmukhi")


async def test_the_sevadar_confirms_what_is_heard_and_the_display_follows(
    start_daemon, corpus, open_page, open_control
):
    daemon, shabad = start_daemon(), corpus.shabad(SAMPLE_SHABAD_ID)
    control, display = await open_control(daemon), await open_page(f"{daemon.url}/display", HD)
    card = control.locator(".card", has_text=shabad.first_line.text)
    await expect(card).to_contain_text("bisar gee sabh taat paraaee")
    await expect(card).to_contain_text("Ang 1299")
    await expect(display.locator("#slide")).to_be_empty()
    await assert_accessible(control)
    await control.wait_for_timeout(SETTLE_MS)
    await card.tap()
    await expect(control.locator("#shabad .gurmukhi")).to_have_text([line.text for line in shabad.lines])
    confirmed = daemon.state["line_idx"]
    later = await until(lambda: (state := daemon.state)["line_idx"] != confirmed and state)
    await expect(display.locator("#slide .gurmukhi")).to_have_text(shabad.lines[later["line_idx"]].text)
    await expect(control.locator("#shabad [aria-current] .gurmukhi")).to_have_text(later["text"])
    await until(lambda: daemon.health["level_db"] > -50)
    await expect(control.locator("#level")).not_to_have_attribute("value", "-60")


async def test_the_pin_is_asked_for_once_and_leaves_the_address(daemon, open_page):
    page = await open_page(f"{daemon.url}/control#pin=1")
    await page.get_by_role("textbox").fill("2")
    await button(page, "Continue").click()
    await expect(page.locator(".sign-in [role=alert]")).to_have_text("That is not the PIN.")
    assert page.url == f"{daemon.url}/control"
    await assert_accessible(page)
    await page.get_by_role("textbox").fill(f"{daemon.pin[:3]} {daemon.pin[3:]}")
    await page.keyboard.press("Enter")
    await expect(page.locator("#status")).to_have_text("Listening")
    await page.reload()
    await expect(page.locator("#status")).to_have_text("Listening")
    await expect(page.locator("h1")).to_have_text(HALL)
    await button(page, "More").click()
    await assert_accessible(page)
    await button(page, "Forget the PIN on this device").click()
    await expect(button(page, "Continue")).to_be_visible()


async def test_each_command_is_one_tap_and_two_phones_stay_in_step(daemon, corpus, open_control):
    daemon.post("line", verse_id=FIRST_VERSE)
    one, other = await open_control(daemon), await open_control(daemon, (320, 568), color_scheme="dark")
    for page in (one, other):
        await expect(page.locator("#shabad [aria-current]")).to_be_visible()
        await assert_accessible(page)
        await assert_easy_to_touch(page)
    await one.wait_for_timeout(SETTLE_MS)
    await one.locator("#shabad .row", has_text=corpus.verse(RAHAO).text).tap()
    await expect(shown(other)).to_have_text(corpus.verse(RAHAO).text)
    for name, status in [("Pin", "pinned"), ("Blank", "blank"), ("Waheguru", "simran"), ("Pause", "paused")]:
        await button(one, name).tap()
        await expect(button(other, name)).to_have_attribute("aria-pressed", "true")
        assert daemon.state["status"] == status
        await button(other, name).tap()
        await expect(button(one, name)).to_have_attribute("aria-pressed", "false")
    await button(one, "Auto").tap()
    await expect(button(other, "Auto")).to_have_attribute("aria-pressed", "true")
    await button(one, "Wrong shabad").tap()
    await expect(other.locator("#status")).to_have_text("Listening")
    await button(other, "Recent").tap()
    await other.locator("#recent .row").first.tap()
    await expect(shown(one)).to_have_text(corpus.verse(RAHAO).text)
    await button(one, "Reset").tap()
    await expect(other.locator("#shabad .row")).to_have_count(0)


async def test_a_clicker_steps_through_the_shabad(daemon, corpus, open_control):
    daemon.post("line", verse_id=FIRST_VERSE)
    page = await open_control(daemon, HD)
    await expect(page.locator("#shabad [aria-current]")).to_be_visible()
    for key in ("PageDown", "ArrowRight", "PageDown", "PageUp", "."):
        await page.keyboard.press(key)
    await expect(page.locator("#status")).to_have_text("The screen is blank")
    await page.keyboard.press("B")
    await expect(shown(page)).to_have_text(corpus.verse(FIRST_VERSE + 2).text)
    await page.keyboard.press("/")
    await page.keyboard.type("mbgg")
    await expect(page.locator("#results .row").first).to_contain_text("meraa baid")
    await page.keyboard.press("Enter")
    await page.keyboard.press("Enter")
    await expect(shown(page)).to_contain_text("ਮੇਰਾ ਬੈਦੁ")
    await page.wait_for_timeout(SETTLE_MS)
    held = daemon.state["shabad_id"]
    await button(page, "Go on to the next shabad").click()
    await until(lambda: daemon.state["shabad_id"] == held + 1)


async def test_a_tap_that_waited_too_long_is_not_dropped_in_silence(daemon, open_control):
    page, held_up = await open_control(daemon), []
    await page.route("**/api/pause", lambda route: held_up.append(route))
    await button(page, "Pause").tap()
    await button(page, "Blank").tap()
    await until(lambda: held_up)
    await page.evaluate("() => { const now = performance.now.bind(performance); performance.now = () => now() + 5000 }")
    await held_up[0].continue_()
    await expect(page.locator("#trouble")).to_contain_text("Tap it again")
    assert not daemon.state["blanked"]


async def test_a_quick_enter_means_the_results_of_what_was_typed(daemon, open_control):
    page, held_up = await open_control(daemon, HD), []
    await page.keyboard.press("/")
    await page.keyboard.type("mbg")
    await expect(page.locator("#results .row:not(.bani)").first).to_be_visible()
    await page.route("**/api/search?q=mbgg", lambda route: held_up.append(route))
    await page.keyboard.type("g")
    await page.keyboard.press("Enter")
    await until(lambda: held_up)
    await expect(page.locator("#query")).to_be_focused()
    await held_up[0].continue_()
    await expect(page.locator("#results :focus")).to_contain_text("meraa baid")


async def test_a_device_whose_storage_is_full_can_still_control(daemon, open_page):
    page = await open_page("about:blank")
    await page.add_init_script("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }")
    await page.goto(f"{daemon.url}/control#pin={daemon.pin}")
    await expect(page.locator("#status")).to_have_text("Listening")
    await button(page, "Blank").click()
    await expect(page.locator("#status")).to_have_text("The screen is blank")


async def test_search_by_gurmukhi_keys_and_by_bani(daemon, open_control):
    page = await open_control(daemon)
    await button(page, "Search").tap()
    await page.locator("#query").fill("<你好>")
    await expect(page.locator("#found")).to_have_text("Nothing found for “<你好>”.")
    await page.locator("#show-keys").tap()
    for key in ("Clear", "ਮ", "ਬ", "ਸ", "Delete", "ਗ", "ਗ"):
        await button(page, key).tap()
    await expect(page.locator("#results .row").first).to_contain_text("Ang 618")
    await assert_accessible(page)
    await assert_easy_to_touch(page)
    await page.locator("#query").fill("sohila")
    await button(page, "Sohila Sahib").tap()
    await expect(page.locator("#results .row")).to_have_count(54)
    await page.locator("#results .row").nth(2).tap()
    await expect(shown(page)).to_contain_text("ਜੈ ਘਰਿ ਕੀਰਤਿ ਆਖੀਐ")


CARDS_ALONE = """async () => {
    const { Cards } = await import("/static/js/cards.js");
    document.head.insertAdjacentHTML("beforeend", '<link rel="stylesheet" href="/static/css/control.css">');
    await new Promise((resolve) => (document.head.lastChild.onload = resolve));
    document.body.innerHTML = '<main><section id="cards"></section></main>';
    window.confirmed = [];
    window.cards = new Cards(document.getElementById("cards"), (key) => confirmed.push(key), (change) => change());
}"""


async def test_cards_hold_still_while_the_follower_changes_its_mind(daemon, corpus, open_page, tmp_path):
    async def offer(*ids, then_ms):
        screen = Screen(candidates=tuple(Candidate(corpus.shabad(it).lines[-1], 0.3) for it in ids))
        await page.evaluate("(state) => cards.show(state)", state_json(screen, Translations(tmp_path)))
        await page.clock.run_for(then_ms)

    async def cards_are(*ids):
        await expect(page.locator(".card .gurmukhi")).to_have_text([corpus.shabad(it).first_line.text for it in ids])

    page = await open_page(daemon.url)
    await page.clock.install(time=0)
    await page.clock.pause_at(3600)
    await page.evaluate(CARDS_ALONE)
    await offer(SHABAD_ID, 1341, then_ms=100)
    second = await page.locator(".card").nth(1).bounding_box()
    await page.mouse.click(second["x"] + 20, second["y"] + 20)
    assert await page.evaluate("confirmed") == []

    await offer(3712, 1341, then_ms=2000)
    await cards_are(SHABAD_ID, 1341, 3712)
    await offer(1341, 3712, then_ms=5000)
    await cards_are(1341, 3712)
    assert await page.locator(".card").nth(1).bounding_box() == second

    await page.mouse.down()
    await offer(1821, 4377, then_ms=10_000)
    await page.mouse.up()
    assert await page.evaluate("confirmed") == ["sggs-1341"]
    await page.clock.run_for(2000)
    await cards_are(1821, 4377)
