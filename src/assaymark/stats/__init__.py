"""Statistics: arrays in, named results out. Nothing here knows of files, models or terminals.

SciPy is slow to load, so it is imported by the functions that use it.
"""
