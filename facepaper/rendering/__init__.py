"""The head model, its renderer and the three rendered face sets."""
