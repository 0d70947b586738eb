"""How a step of `accforge-fc` fails."""

PROGRAM = "accforge-fc"


class BuildError(Exception):
    """Without a message, the tool that failed has already printed its error."""

    def __init__(self, message: str = "", location: str = PROGRAM) -> None:
        super().__init__(f"{location}: error: {message}" if message else "")
