"""The base class of every section of the settings, and the types of their text values."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_serializer


def _as_text(value: object) -> object:
    """Accept a number or a boolean where text is expected, as in `version=7`."""
    return str(value) if isinstance(value, bool | int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    @model_serializer(mode="wrap")
    def _with_unknown_keys(self, dump: Any) -> Any:
        """Write out the unknown keys too, which the settings in another release's report may have."""
        return dump(self) | (self.model_extra or {})
