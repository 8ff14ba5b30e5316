"""Papermill runs and the report folder they produce."""
