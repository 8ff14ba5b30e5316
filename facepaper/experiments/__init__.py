"""The papers' experiments, each written once for both live and recorded scores."""
