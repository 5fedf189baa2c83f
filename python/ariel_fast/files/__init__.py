"""Reading and writing files, with no knowledge of any one instrument."""
