"""Keeps a site's tokens and licence keys out of results, which get shared.

A value is masked unless it is known to be a tuning or placement parameter, since a secret can have any name.
"""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

MASK = "(not recorded)"

_PUBLIC_KEYS = {
    *("name", "scheduler", "launcher", "toolchain", "modules", "modules_system", "account", "reframe"),
    *("scratch", "node_local", "spack_specs", "spack_mpi"),
}
_TUNING_VARIABLE = re.compile(r"(OMPI|PRTE|PMIX|MPICH|MPIR|I_MPI|MV2|ROMIO|HDF5|H5FD|UCX|FI|OMP)_")
_BUILD_VARIABLE = re.compile(r"-D(CMAKE_\w+|\w+_(ROOT|DIR))(:\w+)?$")
_SENSITIVE_NAME = re.compile(r"key|token|secret|passw|credential|licen[sc]e|auth", re.IGNORECASE)
_OPTION_NAME = re.compile(r"-[A-Za-z]|--?[a-z]+([_-][a-z]+)*")
_VARIABLE_NAME = re.compile(r"(-D)?[A-Za-z_]\w*(:\w+)?")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+(?=@)")
# Options of launchers and schedulers, and how many public values each takes.
_PUBLIC_OPTIONS = {
    **dict.fromkeys(["mca", "gmca", "prtemca", "pmixmca"], 2),
    **dict.fromkeys(["bind-to", "map-by", "rank-by", "cpu-bind", "mem-bind", "distribution", "hint", "mpi"], 1),
    **dict.fromkeys(["ppn", "depth", "cpus-per-task", "threads-per-core", "network", "switches", "gres"], 1),
    **dict.fromkeys(["qos", "partition", "constraint", "reservation", "mem", "time", "exclude", "nodelist"], 1),
}
# Shorter values, such as 1 or core, occur in unrelated text.
_MIN_SECRET_LENGTH = 6


def redact_site(site: Mapping[str, Any]) -> dict[str, Any]:
    """`site` is a Site or a Partition as JSON. The function is idempotent."""
    return _SiteRedactor().redact_mapping(site)


def find_secrets(site: Mapping[str, Any]) -> set[str]:
    """The masked values that a launcher, a scheduler or a shell could repeat in its output."""
    redactor = _SiteRedactor()
    redactor.redact_mapping(site)
    return {value for value in redactor.masked_values if len(value) >= _MIN_SECRET_LENGTH and value not in MASK}


def redact_text(text: str, secrets: Iterable[str]) -> str:
    # Longest first, since one may contain another.
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


class _SiteRedactor:
    def __init__(self) -> None:
        self.masked_values: set[str] = set()

    def redact_mapping(self, site: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self._redact_value(key, value) for key, value in site.items()}

    def _redact_value(self, key: str, value: Any) -> Any:
        match value:
            case list() if key.endswith("_options"):
                return self._redact_options([str(option) for option in value])
            case list():
                return [self._redact_value(key, item) for item in value]
            case dict() if key == "environment":
                return {name: self._redact_variable(name, str(text)) for name, text in value.items()}
            case dict() if key not in _PUBLIC_KEYS:
                return self.redact_mapping(value)
            case str() if key in _PUBLIC_KEYS:
                return _URL_CREDENTIALS.sub(lambda match: self._mask(match[0]), value)
            case str():
                return self._mask(value)
        return value

    def _mask(self, value: str, name: str = "") -> str:
        # Logs keep paths, without which a failed build or launch cannot be diagnosed.
        if _SENSITIVE_NAME.search(name) or not value.startswith("/"):
            self.masked_values.add(value)
        self.masked_values.update(_URL_CREDENTIALS.findall(value), re.findall(r"""=["']?([^\s"',;/$]+)""", value))
        try:
            words = shlex.split(value)
        except ValueError:
            words = value.split()
        for previous, word in zip(["", *words], words, strict=False):
            word_name, separator, word_value = word.partition("=")
            if separator and _SENSITIVE_NAME.search(word_name):
                self.masked_values.add(word_value)
            elif _SENSITIVE_NAME.search(previous) and "=" not in previous:
                self.masked_values.add(word)
        return MASK

    def _redact_variable(self, name: str, value: str) -> str:
        is_public = _TUNING_VARIABLE.match(name) or _BUILD_VARIABLE.match(name) or name.lstrip("-") in _PUBLIC_OPTIONS
        return value if is_public and _is_plain_setting(name, value) else self._mask(value, name)

    def _redact_options(self, options: list[str]) -> list[str]:
        """An entry may hold several words, and an option's value may be in the next entry."""
        redacted_options = []
        previous_word, public_value_count = "", 0
        for option in options:
            redacted_words = []
            for match in re.finditer(r"\S+", option):
                word, remainder = match[0], option[match.start() :]
                name, separator, value = remainder.partition("=")
                is_secret = _SENSITIVE_NAME.search(previous_word) and previous_word.startswith("-")
                if public_value_count and _is_plain_setting(previous_word, word):
                    redacted, public_value_count = word, public_value_count - 1
                elif _OPTION_NAME.fullmatch(word) and not is_secret:
                    redacted, public_value_count = word, _PUBLIC_OPTIONS.get(word.lstrip("-"), 0)
                elif (
                    separator and value.strip("=") and (_OPTION_NAME.fullmatch(name) or _VARIABLE_NAME.fullmatch(name))
                ):
                    # The value extends to the end of the entry, since it may contain spaces.
                    redacted_words.append(f"{name}={self._redact_variable(name, value)}")
                    previous_word, public_value_count = "", 0
                    break
                else:
                    redacted_words.append(self._mask(remainder, previous_word))
                    previous_word, public_value_count = "", 0
                    break
                redacted_words.append(redacted)
                previous_word = word
            redacted_options.append(" ".join(redacted_words))
        return redacted_options


def _is_plain_setting(name: str, value: str) -> bool:
    """False also for a value that sets further variables, as that of OMPI_MCA_mca_base_env_list does."""
    sets_variable = re.search(r"(^|[\s,;])(-D)?[A-Za-z_]\w*=", value)
    return not (sets_variable or _SENSITIVE_NAME.search(name) or _URL_CREDENTIALS.search(value))
