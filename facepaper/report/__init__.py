"""Runs notebooks through papermill and writes the report folder."""

from facepaper.report.making import make_report

__all__ = ["make_report"]
