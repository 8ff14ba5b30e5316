"""Our own recognizers, built from the papers' parts."""
