"""Streamlit pages and charts. They call the Workspace and compute nothing."""
