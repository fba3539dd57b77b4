"""The `lexgraft` command."""
