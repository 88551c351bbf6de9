"""Scoring an episode."""
