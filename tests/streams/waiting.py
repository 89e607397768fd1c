import time


def until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, (
            f"still false after {seconds} seconds: line {condition.__code__.co_firstlineno}"
        )
        time.sleep(0.05)
    return value
