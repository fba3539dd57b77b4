"""The error that users see without a traceback."""


class UserError(Exception):
    """A fault in a config, a file or the environment. The message names the place and the cause."""
