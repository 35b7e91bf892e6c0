"""The one error that commands show without a traceback."""


class KitError(Exception):
    """Bad input. The message names the cause and the next step."""
