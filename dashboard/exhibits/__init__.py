"""Exhibits that both a page and the report show. Nothing here uses Streamlit."""
