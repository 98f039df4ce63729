"""A model that was saved under another version of its library may predict otherwise."""


class OtherVersion(UserWarning):
    """The model was saved under another version of its library."""

    @classmethod
    def of(cls, library: str, saved: str, current: str) -> "OtherVersion":
        return cls(
            f"The model was saved with {library} {saved}, but {current} is installed. It may predict otherwise."
        )
