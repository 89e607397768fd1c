from ..comparing import compare
from ..display import notices, put
from ..page import page
from ..selection import Selection


@page("Satisfaction", "sentiment_satisfied", 20)
def satisfaction(view: Selection) -> None:
    """How searchers rated their sessions, and whether the groups differ."""
    if view.facets.ratings:
        compare(view, "Rating", view.facets.ratings, "satisfaction")
        return
    notices(["This study has no ratings. An app logs them as rating events, each with an item and a value."], "empty")
    put("links", [("Compare what searchers did instead", view.link("behaviour"))])
