"""The same answers, sooner. Each shortcut is tested against the printed form in its algorithm's module."""
