"""The Faces record, the readers that fill it, and landmark schemes and detection."""
