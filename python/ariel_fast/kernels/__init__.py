"""The public numerical routines: typed fronts of the C++ core."""
