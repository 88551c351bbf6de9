"""Statistics: arrays in, named results out. Nothing here knows of files, models or terminals."""
