"""What ``course`` and ``lab`` hand out. All of it is generated from the notebooks that hold the solutions."""
