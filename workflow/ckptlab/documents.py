"""The YAML files that users write: reading them, and reporting all of their validation errors."""

import re
import typing
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from ckptlab.errors import MAX_REPORTED_ERRORS, UserError, raise_errors, suggestion
from ckptlab.units import MAX_SECONDS, format_bytes, parse_duration, parse_size_setting
from ckptlab.yaml_parser import MAX_DOCUMENT_BYTES, parse_yaml

# The keys and indices from a document's root to a value.
type Location = Sequence[str | int]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


M = TypeVar("M", bound=BaseModel)


def matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"is {text!r}. {rule}")
        return text

    return AfterValidator(check)


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"is {str(value).lower()}, but must be a number.")
    return value


def _as_size(value: Any) -> Any:
    return parse_size_setting(value) if isinstance(value, str) else _not_a_flag(value)


def _as_duration(value: Any) -> Any:
    return parse_duration(value) if isinstance(value, str) else _not_a_flag(value)


def as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Whole = Annotated[int, BeforeValidator(_not_a_flag), Field(lt=2**31)]
Count = Annotated[Whole, Field(gt=0)]
Size = Annotated[int, BeforeValidator(_as_size), Field(ge=0, lt=2**63)]
Duration = Annotated[float, BeforeValidator(_as_duration), Field(gt=0, le=MAX_SECONDS)]
Text = Annotated[str, BeforeValidator(as_text)]
AnyCase = BeforeValidator(lower_case)


def read_mapping(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise UserError(f"{path.name}: larger than the limit of {format_bytes(MAX_DOCUMENT_BYTES)}.")
    document = parse_yaml(content, path.name)
    if not isinstance(document, dict):
        raise UserError(f"{path.name}: expected lines of the form 'key: value'.")
    return document


def validate[M: BaseModel](model: type[M], document: Any, source: str, location: Location = ()) -> M:
    try:
        return model.model_validate(document)
    except ValidationError as failure:
        errors = explain_errors(model, failure)
        raise_errors(format_error(source, [*location, *inner], message) for inner, message in errors)
        raise


def format_error(source: str, location: Location, message: str) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in location if part != "[key]")
    return f"{source}: " + f"{''.join(parts).lstrip('.')} {message}".strip()


def explain_errors(model: type[BaseModel], failure: ValidationError) -> list[tuple[Location, str]]:
    """The location and message of each error that is not a consequence of another one."""
    return list(islice(_iterate_root_causes(model, failure.errors(include_url=False)), MAX_REPORTED_ERRORS + 1))


def _iterate_root_causes(model: type[BaseModel], errors: list[ErrorDetails]) -> Iterator[tuple[Location, str]]:
    locations = {error["loc"] for error in errors}
    ancestors = {location[:length] for location in locations for length in range(len(location))}
    inputs = {error["loc"]: error["input"] for error in errors}
    suggested_locations = set()
    for error in sorted(errors, key=lambda error: error["type"] != "extra_forbidden"):
        location = error["loc"]
        # Pydantic counts only a list's valid items.
        is_emptied = error["type"] == "too_short" and location in ancestors
        # A list's items inherit top-level keys, as points do `mesh`.
        is_inherited = len(location) > 2 and location[2:] in locations and inputs[location[2:]] == error["input"]
        if is_emptied or is_inherited or (error["type"] == "missing" and location in suggested_locations):
            continue
        message = _explain(model, error)
        if error["type"] == "extra_forbidden" and (match := re.search(r"Did you mean '(.*)'", message)):
            suggested_locations.add((*location[:-1], match[1]))
        # A validator may report several errors, one a line.
        yield from ((location, line) for line in message.split("\n"))


def _explain(model: type[BaseModel], error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    match error["type"]:
        case "extra_forbidden":
            return f"is not a known key. {suggestion(str(error['loc'][-1]), _keys_at(model, error['loc'][:-1]))}"
        case "missing":
            return "is missing."
        case "value_error":
            return str(context["error"])
        case "too_short":
            min_length = context["min_length"]
            return "is empty. Give at least one." if min_length == 1 else f"needs at least {min_length} entries."
        case "too_long":
            return f"has {len(error['input']):,} entries, but the limit is {context['max_length']:,}."
        case "bool_parsing" | "bool_type":
            return f"is {_quote(error['input'])}, but must be true or false."
        case "literal_error":
            choices = re.findall(r"'([^']*)'", context["expected"])
            return f"is {error['input']!r}. {suggestion(str(error['input']), choices)}"
        case "model_type" | "dict_type":
            return f"is {_quote(error['input'])}, but must have the form {{key: value, ...}}."
    rule = re.sub(r"^\w+ should", "must", error["msg"]).replace("valid tuple", "list").split(",")[0]
    return f"is {_quote(error['input'])}, but {rule}."


def _quote(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    return "empty" if value is None else repr(value)


def _keys_at(model: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    for key in location:
        if isinstance(key, str) and key in model.model_fields:
            model = _model_in(model.model_fields[key].annotation) or model
    return list(model.model_fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, typing.get_args(annotation))), None)
