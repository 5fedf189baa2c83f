"""Figures from plain arrays. Matplotlib is imported when the first one is drawn."""
