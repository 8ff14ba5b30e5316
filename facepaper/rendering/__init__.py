"""The head model and its renderer."""
