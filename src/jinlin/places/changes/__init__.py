"""Changes between two snapshots of one list."""
