import json

import streamlit as st

from .. import address
from ..columns import brief, column
from ..display import put, show
from ..exhibit import Exhibit
from ..page import page
from ..selection import Selection, equal

PAGE = 25
COUNTS = ("searches", "clicks", "judgements")


@page("Sessions", "manage_search", 40)
def sessions(view: Selection) -> None:
    """Find the sessions behind a figure, and open one to replay it."""
    sorts = ["started", *(name for name, row in view.measures.items() if row["logged"])]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = address.text("A query contains", "text", icon=":material/search:")
        term = address.text("Used the term", "term")
        session = address.text("Session id", "session")
        sort = address.choice("Sort by", "sort", sorts)
        ascending = address.switch("Lowest first", "ascending")
    where = view.where + [f"query~{json.dumps(text)}"] * bool(text)
    where += [equal(field, value) for field, value in (("term", term), ("session", session)) if value]
    number = max(address.read("page", int, 1), 1)
    extra = [sort] * (sort != "started")
    found = view.workspace.find_sessions(
        study=view.study,
        where=where,
        sort=sort,
        ascending=ascending,
        limit=PAGE,
        offset=(number - 1) * PAGE,
        measure=extra,
    )
    table, last = found.sessions, max(-(-found.total // PAGE), 1)
    wanted = ["session_id", "first_query", "user_id", "condition", "task", "started", *COUNTS, *view.facets.ratings[:1]]
    filled = {values.name for values in table if values.null_count() < table.height}
    show(
        Exhibit(
            f"{found.total:,} session{'s' * (found.total != 1)}" + f", page {number:,} of {last:,}" * (last > 1),
            table,
            shown=[name for name in dict.fromkeys(wanted + extra) if name in filled],
            columns={name: column(name)._replace(write=brief) for name in view.facets.ratings},
            links={"session_id": lambda row: view.link("session", id=row["session_id"])},
            empty="This page is past the end." if found.total else "No session matches. Try removing a filter.",
            whole=lambda: view.workspace.session_measures(study=view.study, where=where),
        )
    )
    steps = (("« First", 1), ("‹ Previous", number - 1), ("Next ›", number + 1), ("Last »", last))
    put(
        "links", [(label, address.here("sessions", page=to)) for label, to in steps if to != number and 1 <= to <= last]
    )
