"""The one door through which logged text reaches a page or a report.

Streamlit reads labels, captions, headers and alerts as Markdown, in which an image makes a request and `--` becomes a
dash. So logged text is never given to those: it goes into HTML templates that escape every value.
"""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

HERE = Path(__file__).parent

_templates = Environment(
    loader=FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)


def part(name: str, *values: Any, **named: Any) -> Markup:
    """One of the macros in `templates/parts.html`, filled in."""
    return getattr(_templates.get_template("parts.html").module, name)(*values, **named)


def filled(template: str, **values: Any) -> Markup:
    return Markup(_templates.get_template(template).render(values))


def static(name: str) -> Markup:
    return Markup((HERE / "static" / name).read_text(encoding="utf-8"))
