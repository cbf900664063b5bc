"""Loads a YAML file into a model, and says where it is wrong."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ato_aous.files import yamltree
from ato_aous.files.errors import InputError
from ato_aous.files.schema import NAME_PATTERN, Invalid, suggest
from ato_aous.files.textfiles import read_text
from ato_aous.files.yamltree import YamlList, YamlMapping

MAX_BYTES = 2**20
MAX_PATTERNS = 100

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]

_EXPECTED = {
    "model_type": "expected keys and values",
    "dict_type": "expected keys and values",
    "tuple_type": "expected a list, such as [a, b]",
    "list_type": "expected a list, such as [a, b]",
    "string_type": "expected text",
}


def load(path: Path, model: type[Model]) -> Model:
    return validate(read(path), model)


def read(path: Path) -> YamlMapping:
    data = yamltree.parse(read_text(path, max_bytes=MAX_BYTES), str(path))
    if data is None:
        raise InputError(f"{path}: the file is empty")
    if not isinstance(data, YamlMapping):
        raise InputError(f"{path}:1: expected lines of the form `key: value`")
    if len(places := list(_pattern_places(data))) > MAX_PATTERNS:
        raise InputError(f"{places[MAX_PATTERNS]}: the file holds more than {MAX_PATTERNS} patterns")
    return data


def _pattern_places(value: Any) -> Iterator[str]:
    if isinstance(value, YamlMapping):
        yield from (value.places[key] for key in ("matches", "pattern") if key in value)
    for inner in value.values() if isinstance(value, YamlMapping) else value if isinstance(value, YamlList) else ():
        yield from _pattern_places(inner)


def validate(data: YamlMapping, model: type[Model]) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        # A misspelt key also makes the right one missing, and the misspelling is the cause.
        error = min(failure.errors(), key=lambda error: (error["type"] != "extra_forbidden", -len(error["loc"])))
        raise InputError(_describe(error, data, model)) from None


def locate(data: YamlMapping, location: Location) -> tuple[str, str]:
    """The `file:line` of a value, and its path, such as `rules[0].dose`. Parts that name nothing are passed over."""
    value: Any = data
    place, path = data.place, ""
    for part in location:
        if isinstance(value, YamlMapping) and isinstance(part, str) and part in value:
            place, path, value = value.places[part], f"{path}.{part}", value[part]
        elif isinstance(value, YamlList) and isinstance(part, int) and part < len(value):
            place, path, value = value.places[part], f"{path}[{part}]", value[part]
    return place, path.lstrip(".")


def _describe(error: ErrorDetails, data: YamlMapping, model: type[BaseModel]) -> str:
    location, kind = error["loc"], error["type"]
    cause = error.get("ctx", {}).get("error")
    place, path = locate(data, (*location, *cause.place) if isinstance(cause, Invalid) else location)
    if kind in ("extra_forbidden", "missing"):
        key, parent = str(location[-1]), locate(data, location[:-1])[1]
        where = f" in {parent}" if parent else ""
        if kind == "missing":
            return f'{place}: the key "{key}" is missing{where}'
        return f'{place}: unknown key "{key}"{where}{suggest(key, _keys(model, location[:-1]))}'
    return f"{place}: {path + ': ' if path else ''}{cause or _problem(error)}"


def _problem(error: ErrorDetails) -> str:
    given = error["input"]
    if error["type"] in ("literal_error", "enum"):
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f'unknown value "{given}"{suggest(str(given), choices)}'
    if error["type"] == "string_pattern_mismatch" and error["ctx"]["pattern"] == NAME_PATTERN:
        return f"a name holds only ASCII letters, digits, dots, dashes and underscores, but found {given!r:.60}"
    message = _EXPECTED.get(error["type"], error["msg"][0].lower() + error["msg"][1:])
    if isinstance(given, dict | list):
        return message
    return f"{message}, but found {'nothing' if given is None else repr(given)[:60]}"


def _keys(model: type[BaseModel], location: Location) -> list[str]:
    """The keys allowed at a location."""
    models = [model]
    for part in location:
        fields = [field for each in models for name, field in each.model_fields.items() if part in (name, field.alias)]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return [field.alias or name for each in models for name, field in each.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
