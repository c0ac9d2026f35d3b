"""The clipboards that hashline's CUT fills and its PUT pastes."""

from collections.abc import Mapping

from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Register


class Registers:
    """One call's cuts, over those that the session's earlier calls left."""

    def __init__(self, earlier: Mapping[str, bytes]) -> None:
        self._earlier = earlier
        self._cuts: dict[str, bytes] = {}

    @property
    def named_cuts(self) -> dict[str, bytes]:
        """This call's cuts that outlast it."""
        return {name: text for name, text in self._cuts.items() if name}

    def store(self, register: Register, text: bytes) -> None:
        """Fills a register."""
        self._cuts[register.name] = text

    def paste(self, register: Register) -> bytes:
        """A register's text; a Refusal if it is empty."""
        if text := self._cuts.get(register.name, self._earlier.get(register.name)):
            return text
        name = f"Register @{register.name}" if register.name else "The anonymous register"
        raise Refusal(
            "empty_register", f"{name} is empty. A CUT must fill it before a PUT uses it."
        )
