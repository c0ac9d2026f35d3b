"""The error for a file that another program has locked, which only Windows raises."""

import errno


class FileInUseError(OSError):
    """Waiting a moment has not helped."""

    def __init__(self, path: str) -> None:
        cause = "Another program has it open. Try again once it is closed there"
        super().__init__(errno.ETXTBSY, cause, path)
