"""Readers: one outside format per module, each found through the entry point assaymark.readers."""
