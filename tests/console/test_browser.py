"""The installed service in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.visitors import PASSWORD

HISTORY = "case,customer,duration\n" + "".join(f"{n},{['public', 'gov'][n % 2]},{100 + n}\n" for n in range(101))


@pytest.fixture
def page(browser, live):
    """Signed in through the link that the first start printed. Any console error or outside request fails the test."""
    page, faults = browser.new_page(base_url=live.url), []
    expect.set_options(timeout=30_000)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith((live.url, "data:")) or faults.append(request.url))
    page.goto(re.search(r"http\S+code=\S+", live.log.read_text())[0])
    page.get_by_label("Your name").fill("owner")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url("/")
    yield page
    assert faults == []


def press(page, name):
    """By keyboard, and at phone width no page may scroll sideways."""
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.press("Enter")


def test_from_first_sign_in_to_a_decision(page, live):
    page.set_viewport_size({"width": 375, "height": 700})
    press(page, "New experiment")
    page.get_by_label("History file").set_input_files(
        {"name": "h.csv", "mimeType": "text/csv", "buffer": HISTORY.encode()}
    )
    press(page, "Read the file")
    page.get_by_role("radio", name="seconds", exact=True).check()
    press(page, "Read the file")

    page.get_by_label("Process key").fill("loans")
    page.get_by_label("Variant 2").fill("fast")
    press(page, "+ customer")
    expect(page.get_by_label("Attribute")).to_have_value("customer")
    page.wait_for_load_state()
    page.get_by_label("Cases in a batch").fill("300")
    page.get_by_label("Cases that start per day").fill("100")
    expect(page.get_by_text("takes about 3 d")).to_be_visible()
    press(page, "Create experiment")

    press(page, "Review the first proposal")
    page.wait_for_url("/proposals/1")
    page.get_by_label("Share of fast for customer: gov").fill("70")
    expect(page.get_by_label("Share of current for customer: gov")).to_have_value("30")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_text("You edited 1 segment")).to_be_visible()
    press(page, "Approve batch 1")
    expect(page.get_by_text("Batch 1 is running")).to_be_visible()

    instances = live.api.play(
        300,
        lambda instance: 110 if (instance["variant"] == "fast") == (instance["segment"]["customer"] == "gov") else 180,
        context=lambda i: {"customer": ["public", "gov"][i % 2]},
    )
    assert {each["probability"] for each in instances if each["segment"]["customer"] == "gov"} == {0.3, 0.7}
    page.reload()
    press(page, "Start cool-off")
    press(page, "Start the cool-off")
    expect(page.get_by_text("The cool-off has begun")).to_be_visible()
    live.api.learn(1)
    page.goto("/")
    press(page, "Decide")
    press(page, "Make this decision")

    expect(page.get_by_role("heading", name="“fast” where customer is gov").first).to_be_visible()
    page.wait_for_url("/experiments/1/report")
    assert live.api.route("next", context={"customer": "gov"})["variant"] == "fast"
    assert live.api.route("other", context={"customer": "public"})["variant"] == "current"
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_have_count(0)


def test_a_mistake_is_in_sight_after_a_row_was_added_further_down(page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/experiments/new/details?observe=50")
    page.get_by_label("Process key").fill("two words")
    page.get_by_label("Variant 2").fill("fast")
    with page.expect_navigation():
        press(page, "+ Add a metric")
    # The browser logs the status of a refused form as an error.
    page.route("**/details?*", lambda route: route.fulfill(response=route.fetch(), status=200))

    with page.expect_navigation():
        press(page, "Create experiment")

    expect(page.get_by_label("Process key")).to_be_focused()
    expect(page.get_by_label("Process key")).to_be_in_viewport()


def test_slips_of_the_hand_do_no_harm(page, live):
    page.goto("/experiments/new")
    press(page, "Continue without a file")
    page.get_by_label("Process key").fill("loans")
    with page.expect_response(lambda response: "fast" in (response.request.post_data or "")):
        page.get_by_label("Variant 2").fill("fast")
        page.keyboard.press("Enter")
    page.go_back()
    press(page, "Continue without a file")
    expect(page.get_by_label("Variant 2")).to_have_value("fast")
    assert live.api.get("/experiments")["items"] == []

    experiment = live.api.create()
    page.goto("/proposals/1")
    share = page.get_by_label("Share of new")
    share.click()
    # Chromium steps a number input under the wheel only if the page listens for it, as many extensions do.
    share.evaluate("input => input.addEventListener('wheel', () => { input.dataset.scrolled = 'yes' })")
    page.mouse.wheel(0, 100)
    expect(share).to_have_attribute("data-scrolled", "yes")
    expect(share).to_have_value("50")
    page.get_by_role("button", name="Approve batch 1").dblclick(delay=20)
    expect(page.get_by_text("Batch 1 is approved")).to_be_visible()

    page.goto(f"/experiments/{experiment}/report")
    with page.expect_download():
        press(page, "Audit trail")
    page.context.clear_cookies()
    press(page, "Audit trail")
    page.wait_for_url(f"/sign-in?next=/experiments/{experiment}/report")


def test_the_demo_plays_by_itself_and_the_api_reference_opens(page):
    press(page, "Try the live demo")
    press(page, "Review proposal")
    page.get_by_label("Cases in this batch").fill("10")
    press(page, "Approve batch 1")

    expect(page.get_by_text("Batch 1 is full")).to_be_visible()
    # Once the clock has paused there is no news, so a refresh must leave the buttons where they are.
    expect(page.get_by_role("link", name="Review proposal")).to_be_visible()
    page.reload()
    button = page.get_by_role("button", name="Learn now").element_handle()
    for _ in range(2):
        page.wait_for_event("request")
    assert button.evaluate("button => button.isConnected")

    page.goto("/docs/")
    expect(page.get_by_text("Approve a proposal").first).to_be_visible()
