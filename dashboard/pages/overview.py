from ..columns import figures
from ..display import put, show, side_by_side
from ..exhibits import overview as exhibits
from ..page import page
from ..selection import Selection

QUESTIONS = {
    "satisfaction": "Which did people prefer?",
    "behaviour": "Did they search differently?",
    "retention": "Which terms did they keep?",
    "search-health": "Which queries fail?",
}


@page("Overview", "dashboard", 10)
def overview(view: Selection) -> None:
    """The study at a glance. Each link leads to the sessions or the test behind a figure."""
    result = view.workspace.overview(by=view.by, **view.scope)
    put("figures", figures(result, exhibits.TOTALS))
    side_by_side(exhibits.groups(view, result), *[exhibits.ratings(view, result)] * bool(view.facets.ratings))
    if result.days.height > 1:
        show(exhibits.activity(view, result))
    put("cards", [(question, view.link(path)) for path, question in QUESTIONS.items()])
