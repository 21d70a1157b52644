"""Settings from a TOML file and from flags, with every mistake explained."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from patrec_dask.errors import UsageError
from patrec_dask.settings.run import Settings

Model = TypeVar("Model", bound=BaseModel)
_PATHS = ("recognition.reader", "recognition.handprint", "learning.word_list", "learning.model")


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    """The settings of a TOML file, if any, overruled by the flags that are not None.

    A flag for a table's setting is named `table.setting`.
    """
    values = _read(config) if config else {}
    given = {name: value for name, value in flags.items() if value is not None}
    for name, value in given.items():
        table, _, key = name.rpartition(".")
        if isinstance(place := values.setdefault(table, {}) if table else values, dict):
            place[key] = value
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        is_of_file = config and _name_in(error) not in given
        raise UsageError(_explain(error, f" in {config}" if is_of_file else "")) from error


def from_flags(model: type[Model], **flags: object) -> Model:
    try:
        return model.model_validate({k: v for k, v in flags.items() if v is not None})
    except ValidationError as error:
        raise UsageError(_explain(error, "")) from error


def _read(config: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(config.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(
            f"{config} cannot be opened ({error.strerror}); check its name."
        ) from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{config} is not UTF-8 text; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{config} is not valid TOML: {error}; mend that line.") from error
    for table, key in (name.split(".") for name in _PATHS):  # paths start from the file
        if isinstance(values.get(table), dict) and isinstance(values[table].get(key), str):
            values[table][key] = (config.parent / Path(values[table][key]).expanduser()).resolve()
    return values


def _name_in(error: ValidationError) -> str:
    return ".".join(p for p in error.errors()[0]["loc"] if isinstance(p, str) and "[" not in p)


def _explain(error: ValidationError, source: str) -> str:
    problem, name = error.errors()[0], _name_in(error)
    if problem["type"] == "value_error":
        return f"The settings{source} cannot be used: {problem['ctx']['error']}."
    if problem["type"] != "extra_forbidden":
        wanted = problem["msg"].replace("Input", "it").replace("a valid tuple", "a list")
        return f"The setting {name}{source} cannot be {problem['input']!r}: {wanted}."
    known = {path.rpartition(".")[2]: path for path in _names(Settings)}
    close = get_close_matches(name.rpartition(".")[2].lower(), known, 1)
    remedy = f"did you mean {known[close[0]]}?" if close else "see docs/settings.md."
    return f"There is no setting {name}{source}; {remedy}"


def _names(model: type[BaseModel]) -> list[str]:
    names = []
    for name, field in model.model_fields.items():
        inner = _names(type(field.default)) if isinstance(field.default, BaseModel) else []
        names += [name, *(f"{name}.{part}" for part in inner)]
    return names
