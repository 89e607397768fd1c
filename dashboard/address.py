"""The URL is the dashboard's only state, so a link reopens the same view and the back button works."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

Value = TypeVar("Value")

CARRIED = ("study", "by", "condition", "task", "user", "from", "to", "where", "follow")
"""The parameters that go with the reader from page to page."""


def given(name: str) -> list[str]:
    return st.query_params.get_all(name)


def carried() -> dict[str, list[str]]:
    return {name: values for name in CARRIED if (values := given(name))}


def link(path: str, **parameters: Any) -> str:
    """To a page, with the present filters."""
    present = {name: value for name, value in (carried() | parameters).items() if value is not None}
    return f"./{path}?{urlencode(present, doseq=True)}"


def opening(study: str, path: str = "", **parameters: str) -> str:
    """To a page of another study, where the present filters would mean nothing."""
    return f"./{path}?{urlencode({'study': study} | parameters)}"


def to_session(row: Mapping[str, Any]) -> str:
    """For an exhibit whose rows each name a study and a session."""
    return opening(row["study"], "session", id=row["session_id"])


def here(path: str, **parameters: Any) -> str:
    """To the present view, with some parameters changed."""
    return link(path, **{name: given(name) for name in st.query_params} | parameters)


def bound(name: str, value: Any, resets: Sequence[str] = (), shape: object = None) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and write changes to the URL. A change drops the `resets`.

    The value is set only when it differs, so as not to undo typing or dragging. Streamlit starts a widget afresh on
    another page, or with another `shape` such as a slider's range, so those get their own key.
    """
    key = f"{st.session_state['path']} {name} {shape}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def changed() -> None:
        new = st.session_state[key]
        parameters = {each: given(each) for each in st.query_params if each not in (name, "page", *resets)}
        if new not in (None, "", []):
            parameters[name] = [str(each) for each in new] if isinstance(new, list) else [str(new)]
        st.query_params.from_dict(parameters)

    return {"key": key, "on_change": changed}


def read(name: str, parse: Callable[[str], Value], default: Value) -> Value:
    try:
        return parse(st.query_params[name])
    except (KeyError, ValueError):
        return default


def choice(
    label: str, name: str, options: Sequence[str], default: str | None = None, resets: Sequence[str] = (), **more: Any
) -> str:
    """One of the options. A link may name another, which the engine then accepts or explains."""
    value = read(name, str, default if default and default in options else options[0])
    st.selectbox(label, list(dict.fromkeys([*options, value])), **bound(name, value, resets), **more)
    return value


def choices(label: str, name: str, options: Sequence[str], default: Sequence[str] = (), **more: Any) -> list[str]:
    values = list(dict.fromkeys(given(name) or default))
    st.multiselect(label, list(dict.fromkeys([*options, *values])), **bound(name, values), **more)
    return values


def text(label: str, name: str, **more: Any) -> str:
    return (st.text_input(label, **bound(name, read(name, str, "")), **more) or "").strip()


def switch(label: str, name: str, default: bool = False, **more: Any) -> bool:
    return st.toggle(label, **bound(name, read(name, lambda value: value == "True", default)), **more)


def tab(options: Sequence[str]) -> str:
    """A row of tabs, of which only the chosen one is worked out."""
    value = read("tab", lambda name: options[options.index(name)], options[0])
    st.segmented_control("View", options, required=True, label_visibility="collapsed", **bound("tab", value))
    return value
