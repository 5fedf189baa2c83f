"""Finding what the instrument and the star did to a visit, as regressors for the engine."""
