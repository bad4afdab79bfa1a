class Error(Exception):
    """What all of wavepipe's errors derive from. The text is the program's own message."""


class CompileError(Error):
    """The compiler has refused its input or its options."""


class SimulationError(Error):
    """The launch is malformed, or the kernel has broken a rule of the chip."""


class WorkerError(Error):
    """A program cannot be started, or has died twice of one request."""
