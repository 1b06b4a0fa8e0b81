"""A node as a process: its settings, threads, logs, metrics and webhook."""
