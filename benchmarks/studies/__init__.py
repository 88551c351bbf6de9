"""The simulations behind `benchmarks/calibration.py`. Every system and judge in them is made up."""
