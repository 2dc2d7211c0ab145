"""A stream is a flat int32 array of ids and sentinels.

Sentinels are negative, so a table that is indexed by id can keep their rows at its end.
"""

GAP, LINE_END, SENTENCE_END = SENTINELS = -3, -2, -1
"""Punctuation or a dropped token, the end of a line, and the end of any other sentence."""
