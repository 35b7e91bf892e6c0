"""The errors that commands show without a traceback."""


class KitError(Exception):
    """Bad input. The message names the cause and the next step."""


class NewerFormat(KitError):
    """A file from a later release, which must be neither guessed at nor overwritten."""


def require_format(found: object, newest: int, what: str) -> None:
    if isinstance(found, int) and found > newest:
        raise NewerFormat(
            f"{what} has format {found}, and this Attention Kit reads up to format {newest}. "
            "A newer release wrote it: upgrade the kit, then try again."
        )
