"""The command line: one file a command, the shared options once, and one place for exit codes."""
