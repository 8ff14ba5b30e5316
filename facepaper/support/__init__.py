"""Plumbing that the rest shares: the cache, locations, parallel runs, progress and argument checks."""
