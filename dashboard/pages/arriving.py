from ...engine import Workspace
from .. import address, charts
from ..columns import column, figures
from ..display import notices, put, show
from ..exhibit import Exhibit
from ..page import page

OUTCOMES = ("accepted", "duplicates", "rejected")
LATEST_REJECTIONS = 1000


@page("Arriving now", "sensors", 100, about="store")
def arriving(workspace: Workspace) -> None:
    """What this server has taken in since it started, for every study, and what it turned away."""
    now = workspace.arriving(limit=15)
    put("figures", figures(now.totals, OUTCOMES))
    for name, source in now.sources.items():
        lag = "" if source.get("lag") is None else f", {source['lag']:,} messages behind"
        told = f"{name.capitalize()}: {source['state']}{lag}. {source.get('problem') or ''}"
        notices([told], "note" if source["ok"] else "warning")
    if address.tab(["Latest events", "Rejected records"]) == "Rejected records":
        show(
            Exhibit(
                "Rejected records",
                workspace.rejected(limit=LATEST_REJECTIONS).reverse(),
                f"The latest first, up to {LATEST_REJECTIONS:,}. Each is kept as it came, so nothing is lost.",
                shown=("received", "study", "origin", "line", "field", "reason", "record"),
                empty="No record has been rejected.",
                whole=workspace.rejected,
            )
        )
        return
    rate = now.rate if any(now.rate[name].sum() for name in OUTCOMES) else now.rate.clear()
    chart = charts.lines(
        rate.unpivot(list(OUTCOMES), index="second"), "second", "value", ("", "Records"), "variable", ",d"
    )
    show(
        Exhibit(
            "Records each second",
            rate,
            "Over the last five minutes, in UTC.",
            chart,
            empty="Nothing has arrived in that time.",
            folded=True,
        )
    )
    events, studies = now.events, workspace.studies()
    if simulated := [name for name in studies.filter("simulated")["study"] if name in events["study"]]:
        notices([f"The events of {', '.join(simulated)} are simulated: there were no real searchers."], "warning")
    show(
        Exhibit(
            "Latest events",
            events,
            shown=[
                values.name for values in events if values.null_count() < events.height and values.name != "timestamp"
            ],
            columns={"writer": column("from")},
            links={"session_id": address.to_session},
            empty="No events yet. Post some to /api/v1/events with a write key; /docs on this server shows how.",
        )
    )
