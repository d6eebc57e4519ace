"""Threads, resource limits, files, validation, errors and instrumentation."""
