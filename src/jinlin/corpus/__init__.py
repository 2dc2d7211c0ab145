"""From files to numbered tokens, and back from a word to the sentences that hold it."""
