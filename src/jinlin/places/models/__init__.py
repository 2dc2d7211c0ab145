"""The classifiers that map pair features to log odds, stored as plain arrays."""
