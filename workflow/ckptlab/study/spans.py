"""A time given in seconds, or in checkpoints, whose length only the kernel can know."""

import re
from typing import Annotated, Any

from pydantic import Field, model_validator

from ckptlab.documents import Model
from ckptlab.units import parse_duration


class Span(Model):
    seconds: Annotated[float, Field(ge=0)] = 0
    checkpoints: Annotated[float, Field(ge=0)] = 0

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if isinstance(value, dict | Span):
            return value
        if counted := re.fullmatch(r"\s*(\d+\.?\d*)\s*checkpoints?\s*", str(value).lower()):
            return {"checkpoints": counted[1]}
        try:
            return {"seconds": parse_duration(str(value))}
        except ValueError:
            raise ValueError(f"is '{value}'. Write it like 90s, 30min or 3 checkpoints.") from None

    def __bool__(self) -> bool:
        return bool(self.seconds or self.checkpoints)

    def __str__(self) -> str:
        return f"{self.checkpoints:g} checkpoints" if self.checkpoints else f"{self.seconds:g}s"
