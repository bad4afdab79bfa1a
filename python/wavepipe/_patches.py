import contextlib
import inspect


class Patches:
    """Changes to another package, which can be taken back."""

    def __init__(self) -> None:
        self._undo = contextlib.ExitStack()

    def set(self, owner: object, name: str, value: object) -> None:
        self._undo.callback(setattr, owner, name, inspect.getattr_static(owner, name))
        setattr(owner, name, value)

    def undo(self) -> None:
        self._undo.close()
