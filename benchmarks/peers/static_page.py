"""A Streamlit page with one static chart and one table, and an empty page to reach it from. Takes a port."""

import sys

import altair as alt
import polars as pl
import streamlit as st

ROWS = pl.DataFrame({"name": list("abcdefghij"), "value": range(10)})


def empty() -> None:
    st.html("<p>Empty</p>")


def static() -> None:
    st.altair_chart(alt.Chart(ROWS).mark_bar().encode(x="name", y="value"))
    st.dataframe(ROWS)


def main() -> None:
    st.navigation([st.Page(empty), st.Page(static)]).run()


if __name__ == "__main__":
    settings = {"server.port": int(sys.argv[1]), "server.address": "127.0.0.1", "server.headless": True}
    st.App(main).run(config=settings | {"browser.gatherUsageStats": False, "runner.postScriptGC": False})
