"""The sidebar's filters, which carry from page to page."""

from datetime import date
from typing import Any

import streamlit as st

from ..engine import Workspace
from ..engine.results import Result
from . import address
from .selection import Selection, equal

LABELS = ("condition", "task", "user")
DATES = {"from": "date>=", "to": "date<="}
RULES = (
    "Type a rule and press Enter: `satisfaction>=4`, `suggestions_taken>0`, `attribute.browser=Firefox`, "
    "`query~jaguar`. Any measure on the Behaviour page will do."
)


def chosen_study(studies: list[str]) -> str:
    if not address.given("study"):
        # So that a link still leads here after other studies are added.
        st.query_params["study"] = studies[0]
    others = [name for name in st.query_params if name not in ("study", "follow")]
    return address.choice("Study", "study", studies, resets=others)


def selected(workspace: Workspace, study: str, controls: bool) -> Selection:
    facets = workspace.facets(study=study)
    if controls:
        _controls(facets)
    where = [equal(field, value) for field in LABELS for value in address.given(field)]
    where += [rule + day for name, rule in DATES.items() for day in address.given(name)]
    by = address.read("by", str, facets.default_by)
    return Selection(workspace, study, where + address.given("where"), by, facets, _link)


def _controls(facets: Result) -> None:
    splits = [facets.default_by, *(["condition"] * bool(facets.conditions)), *(["task"] * bool(facets.tasks)), "user"]
    splits += ["date", "week", "month"] * (facets.first_date is not None)
    hint = "You can also type `attribute.NAME`, or the name of a measure."
    address.choice("Split by", "by", splits, accept_new_options=True, help=hint)
    with st.popover("Filter sessions", icon=":material/filter_list:", width="stretch", key="filters"):
        for field, options in (("condition", facets.conditions), ("task", facets.tasks)):
            if options or address.given(field):
                address.choices(field.capitalize(), field, options, placeholder="Any", accept_new_options=True)
        address.choices("User", "user", [], placeholder="Type an id", accept_new_options=True)
        if facets.first_date is not None:
            for name in DATES:
                day = address.bound(name, address.read(name, date.fromisoformat, None))
                st.date_input(name.capitalize(), None, date(1970, 1, 1), date.max, format="YYYY-MM-DD", **day)
        address.choices("Other rules", "where", [], placeholder="satisfaction>=4", accept_new_options=True, help=RULES)


def active(path: str) -> list[tuple[str, str]]:
    """Each filter in force, with the address of this view without it."""
    return [
        (
            value if name == "where" else f"{name}: {value}",
            address.here(path, page=None, **{name: [other for other in address.given(name) if other != value]}),
        )
        for name in (*LABELS, *DATES, "where")
        for value in address.given(name)
    ]


def _link(path: str, narrowed: dict[str, Any] | None = None, **parameters: Any) -> str:
    rules = address.given("where")
    for field, value in (narrowed or {}).items():
        # Several values of one field mean any of them, so the new one takes the place of the old.
        rules = [rule for rule in rules if rule.partition("=")[0].strip() != field]
        if field in LABELS:
            parameters[field] = value
        if field not in LABELS or value is None:
            rules.append(equal(field, value))
    return address.link(path, where=rules, **parameters)
