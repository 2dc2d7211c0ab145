"""jinlin (近邻): match places, discover Chinese words and train word vectors."""

from jinlin.core.errors import InputError, JinlinError

__all__ = ["InputError", "JinlinError"]
__version__ = "0.1.0"
