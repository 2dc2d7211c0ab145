"""Shared infrastructure: messages, errors, validation, progress, executors, JIT compilation and HTTP."""
