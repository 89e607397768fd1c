"""The page as a person meets it. Set SCREENSHOTS to a directory to keep a picture of every screen."""

import os
from importlib.resources import files

import pytest

from tests.studies.browsing import click, settle, visit
from tests.studies.taking_part import study_file

EXTRAS = "related_searches = true, more_like_this = true"
HOSTILE = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> &amp; </b> bread ' + "w" * 300


def check(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}-{page.viewport_size['width']}.png", full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    if not page.evaluate("'axe' in window"):
        page.evaluate((files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8"))
    found = page.evaluate("axe.run({preload: false})")
    assert found["passes"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found["violations"]] == [], name


def press(page, selector, key="Enter"):
    for _ in range(60):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            page.keyboard.press(key)
            settle(page)
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {selector}")


@pytest.mark.parametrize(("mode", "width", "scheme"), [("interactive", 320, "light"), ("explicit", 1100, "dark")])
def test_by_keyboard_alone_on_accessible_screens(browser, server, researcher, mode, width, scheme):
    text = study_file(f"keys-{mode}", f'name = "a", mode = "{mode}", {EXTRAS}', extra="minutes = 15")
    link = researcher.open_study(text)["link"][0]
    with visit(browser, server.url + link, viewport={"width": width, "height": 700}, color_scheme=scheme) as page:
        check(page, "consent")
        press(page, "#proceed")
        check(page, "start")
        press(page, "#words", "End")
        page.keyboard.type("dense bread")
        press(page, "#words")
        press(page, "#results a")
        assert page.input_value("#grade") == "0"
        assert {word.lower() for word in page.locator("#document b").all_text_contents()} <= {"dense", "bread"}
        assert page.locator("#document b").count()
        for _ in range(7):
            press(page, "#grade", "ArrowRight")
        check(page, "document")
        press(page, "#back")
        assert page.evaluate("document.activeElement.nextSibling.textContent") == "Useful: 7 of 10"
        if mode == "interactive":
            press(page, "#suggest")
            press(page, "#suggested button", "Space")
        else:
            press(page, "#improve")
        check(page, "terms")
        press(page, "#added button")
        press(page, "#words", "End")
        page.keyboard.type(" yeast")
        press(page, "#words")
        page.wait_for_selector("#related button")
        press(page, "#next")
        check(page, "results")
        press(page, "#results li:nth-child(2) a")
        press(page, "#like")
        assert page.text_content("#status") == "Similar documents 1 to 10."
        press(page, "#related button")
        assert page.input_value("#words").startswith("dense bread")
        press(page, "#finish")
        check(page, "confirm")
        press(page, "#leave")
        check(page, "questions")
        press(page, "[name=question-0]", "Space")
        press(page, "[name=question-1]", "ArrowDown")
        press(page, "#answers button")
        check(page, "between")
        for selector in ("#proceed", "#finish", "#leave"):
            press(page, selector)
        for question in range(2):
            press(page, f"[name=question-{question}]", "Space")
        press(page, "#answers button")
        check(page, "finished")
    events = researcher.events("p001-1", study=f"keys-{mode}")
    assert events.filter(type="judgement")["grade"][-1] == 7
    assert events.filter(type="rating")["item", "value"].rows() == [("satisfaction", 1), ("term_usefulness", 2)]
    assert events.filter(type="click")["rank"].to_list() == [1, 12]
    assert events.filter(type="view")["doc_id"].to_list() == events.filter(type="click")["doc_id"].to_list()
    assert events["dwell_ms"].min() > 0


def test_hostile_text_is_shown_as_text(browser, server, researcher):
    researcher.append({"type": "document", "collection": "hostile", "doc_id": "<i>", "title": HOSTILE, "text": HOSTILE})
    text = study_file("hostile-text", 'name = "a", mode = "none"', tasks=1).replace('"everyday"', '"hostile"')
    text = text.replace('"We log what you do."', f"'{HOSTILE}'").replace('"Find out about bread."', f"'{HOSTILE}'")
    # Without the policy, so that this tests the page and not the second line of defence.
    options = {"viewport": {"width": 320, "height": 700}, "bypass_csp": True}
    with visit(browser, server.url + researcher.open_study(text)["link"][0], **options) as page:
        click(page, "#proceed")
        page.fill("#words", HOSTILE)
        click(page, "#query .main")
        click(page, "#results a")
        for selector in ("#notice-text", "#scenario", "#results a", "#document-title", "#document-text"):
            assert page.text_content(selector) == HOSTILE
        assert page.evaluate("window.ran") is None
        check(page, "hostile")
        page.go_back()
        page.wait_for_selector("#results a")
    with server.client("") as anyone:
        assert "default-src 'none'; script-src 'self';" in anyone.get("/search/").headers["content-security-policy"]
    with visit(browser, server.url + "/search/#wrong") as page:
        assert page.title() == "This link does not work"
        check(page, "wrong-link")


def test_resuming_after_a_reload_and_a_restart_and_running_out_of_time(browser, server, researcher):
    text = study_file("resuming", 'name = "a", mode = "interactive"', extra="minutes = 15")
    with visit(browser, server.url + researcher.open_study(text)["link"][0]) as page:
        click(page, "#proceed")
        page.fill("#words", "dense bread")
        for selector in ("#query .main", "#next", "#results a"):
            click(page, selector)
        page.fill("#grade", "4")
        for selector in ("#back", "#suggest", "#suggested button"):
            click(page, selector)

        def seen():
            return page.input_value("#words"), page.locator("#results li, .terms li").all_text_contents()

        before = seen()
        page.reload()
        settle(page)
        assert seen() == before
        server.kill()
        click(page, "#suggested button >> nth=1")
        before = seen()
        click(page, "#query .main")
        assert "cannot be reached" in page.text_content("#problem")
        check(page, "unreachable")
        server.start()
        page.reload()
        settle(page)
        assert seen() == before
        assert researcher.sessions(study="resuming")["searches"].to_list() == [1]

        researcher.open_study(text.replace("minutes = 15", "minutes = 0.02"))
        click(page, "#query .main")
        page.wait_for_selector("text=Time is up")
        for selector in ("[name=question-0]", "[name=question-1]", "#answers button", "#proceed"):
            click(page, selector)
        # This time nobody acts, and the page's own clock ends the task.
        page.wait_for_selector("#questions")
        assert researcher.participants(study="resuming")["status", "done"].row(0) == ("answering", 1)
