"""Scoring policies and agents on a log of events."""
