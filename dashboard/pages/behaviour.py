from ..comparing import compare
from ..display import show
from ..exhibits.comparison import summary
from ..page import page
from ..selection import Selection


@page("Behaviour", "compare_arrows", 30)
def behaviour(view: Selection) -> None:
    """What searchers did, measure by measure, and whether the groups differ."""
    logged = [name for name, row in view.measures.items() if row["logged"]]
    if compare(view, "Measure", logged, "searches", ["All measures"]) == "All measures":
        show(summary(view))
