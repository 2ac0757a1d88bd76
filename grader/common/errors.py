"""The ways in which input can be turned down."""


class Refusal(Exception):
    """The call cannot be carried out; the message tells the instructor why."""


class Unconfinable(Refusal):
    """This machine cannot confine student code."""

    def __str__(self) -> str:
        return (
            f"Student code cannot be confined on this machine ({self.args[0]}).\n"
            "Add --no-sandbox to run it with your own rights, if you trust the submissions."
        )


class Unreadable(Exception):
    """One student's file cannot be graded. `cause` is a key under [cause] in words.toml."""

    def __init__(self, cause: str, **details: object) -> None:
        super().__init__(cause)
        self.cause = cause
        self.details = details
