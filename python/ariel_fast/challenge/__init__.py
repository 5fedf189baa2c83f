"""The Ariel Data Challenge: its folders, tables, 283 channels and metric."""
