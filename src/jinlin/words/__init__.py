"""Find the words of raw Chinese text without a dictionary, and cut text with them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
