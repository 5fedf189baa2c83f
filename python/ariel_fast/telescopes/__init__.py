"""Light curves from JWST, HST and the ground in, and spectra for retrieval codes out."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
