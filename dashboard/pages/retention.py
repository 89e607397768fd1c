from .. import address
from ..display import show, side_by_side
from ..exhibits import retention as exhibits
from ..page import page
from ..selection import Selection


@page("Term retention", "spellcheck", 50)
def retention(view: Selection) -> None:
    """Which terms searchers keep in their queries, and which they drop."""
    match address.tab(["By source", "Over time", "Terms", "Suggestions and changes"]):
        case "By source":
            show(exhibits.by_source(view))
        case "Over time":
            curves = exhibits.survival(view)
            show(curves)
            if sources := [name for name in exhibits.SOURCES if name in curves.table["source"]]:
                source = address.choice("Compare groups on terms from", "source", sources, "suggestion", width=260)
                show(exhibits.survival(view, source))
        case "Terms":
            side_by_side(*exhibits.kept_and_dropped(view))
        case _:
            side_by_side(exhibits.uptake(view), exhibits.reformulations(view))
