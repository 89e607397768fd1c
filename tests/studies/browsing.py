"""A scripted participant, who knows only what is on the screen and keeps a tally of it."""

from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field


@contextmanager
def visit(browser, url, **options):
    with browser.new_context(**options) as context:
        context.set_default_timeout(120_000)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
        page.goto(url)
        settle(page)
        yield page
        assert errors == []


def settle(page):
    page.wait_for_selector("body[aria-busy=false]", state="attached")


def click(page, selector):
    page.dispatch_event(selector, "click")
    settle(page)


@dataclass
class Tally:
    retrieved: set = field(default_factory=set)
    later_retrieved: set = field(default_factory=set)
    grades: dict = field(default_factory=dict)
    """For every document opened."""
    later: set = field(default_factory=set)
    counts: Counter = field(default_factory=Counter)
    ratings: dict = field(default_factory=dict)
    lists: list = field(default_factory=list)


class Searcher:
    """One task."""

    def __init__(self, page, chance):
        self.page, self.chance, self.tally, self.searches = page, chance, Tally(), 0

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def look(self):
        self.titles = self.texts("#results a")
        self.tally.retrieved.update(self.titles)
        self.tally.later_retrieved.update(self.titles if self.searches > 1 else ())

    def search(self, words, button="#query .main"):
        self.page.fill("#words", words)
        click(self.page, button)
        self.searches += 1
        self.look()

    def turn_page(self):
        if self.page.is_visible("#next") and self.page.is_enabled("#next"):
            click(self.page, "#next")
            self.look()

    def read(self, *grades):
        unread = [title for title in self.titles if title not in self.tally.grades]
        for title, grade in zip(self.chance.sample(unread, len(unread)), grades, strict=False):
            click(self.page, f"#results a >> nth={self.titles.index(title)}")
            self.page.fill("#grade", str(grade))
            click(self.page, "#back")
            self.tally.grades[title] = grade
            self.tally.later.update([title] * (self.searches > 1))

    def remove_one(self, source):
        if terms := self.texts("#added button"):
            click(self.page, f"#added button >> nth={self.chance.randrange(len(terms))}")
            self.tally.counts[f"{source}_terms_removed"] += 1

    def finish(self):
        click(self.page, "#finish")
        click(self.page, "#leave")
        for number in range(len(self.texts("legend"))):
            value = self.tally.ratings[("satisfaction", "term_usefulness")[number]] = self.chance.randint(1, 5)
            self.page.dispatch_event(f"[name=question-{number}][value='{value}']", "click")
        if self.tally.ratings:
            click(self.page, "#answers button")
