"""The one exception that users are meant to read."""


class LarpError(Exception):
    """A problem that the user can fix. Its message names the cause and the remedy."""
