"""The validity of benchmarks, from how a panel of models scores on them."""
