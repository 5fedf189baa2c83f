"""Whole data sets: finding their visits, and working through them despite faults."""
