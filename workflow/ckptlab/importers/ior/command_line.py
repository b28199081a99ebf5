"""The options on an IOR command line, each under one name however it was spelled."""

import re
from itertools import pairwise

_WITH_VALUE = {
    **{"a": "api", "A": "refnum", "b": "blocksize", "d": "intertestdelay", "D": "deadlineforstonewalling"},
    **{"f": "script", "G": "settimestampsignature", "i": "repetitions", "j": "outlierthreshold"},
    **{"J": "setalignment", "l": "datapackettype", "M": "memorypernode", "N": "numtasks", "o": "testfile"},
    **{"O": "directives", "Q": "taskpernodeoffset", "s": "segmentcount", "t": "transfersize"},
    **{"T": "maxtimeduration", "U": "hintsfilename", "X": "reordertasksrandomseed"},
}
_FLAGS = {
    **{"B": "odirect", "c": "collective", "C": "reordertasksconstant", "e": "fsync", "E": "useexistingtestfile"},
    **{"F": "fileperproc", "g": "intratestbarriers", "H": "showhints", "I": "individualdatasets", "k": "keepfile"},
    **{"K": "keepfilewitherror", "m": "multifile", "n": "nofill", "p": "preallocate", "P": "usesharedfilepointer"},
    **{"q": "quitonerror", "r": "readfile", "R": "checkread", "S": "usestrideddatatype", "u": "uniquedir"},
    **{"v": "verbose", "V": "usefileview", "w": "writefile", "W": "checkwrite", "x": "singlexferattempt"},
    **{"y": "dualmount", "Y": "fsyncperwrite", "z": "randomoffset", "Z": "reordertasksrandom"},
}
_RENAMED = {"useo_direct": "odirect", "reordertasks": "reordertasksconstant"}
_SIZE = re.compile(r"(\d{1,18})(?:([kmgtp])i?b?)?", re.IGNORECASE)

Options = dict[str, str | int]


def options_of(command: str) -> Options:
    options: Options = {}
    words = command.split()[1:]
    for word, following in pairwise([*words, ""]):
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            _set(options, name, value if equals else following if following[:1] not in ("", "-") else "1")
        elif re.match(r"-[A-Za-z]", word):
            _add_letters(options, word[1:], following)
    return options


def _add_letters(options: Options, letters: str, following: str) -> None:
    for number, letter in enumerate(letters, start=1):
        rest = letters[number:]
        if letter == "O":
            for directive in (rest.removeprefix("=") or following).split(","):
                name, _, value = directive.partition("=")
                _set(options, name, value)
            return
        if letter in _WITH_VALUE or rest.startswith("="):
            name = (_WITH_VALUE | _FLAGS).get(letter, letter)
            _set(options, name, rest.removeprefix("=") or following)
            return
        name = _FLAGS.get(letter, letter)
        options[name] = count + 1 if isinstance(count := options.get(name), int) else 1


def _set(options: Options, name: str, value: str) -> None:
    # IOR 3.3 and 4 moved options into their back ends: -V became --mpiio.useFileView.
    name = re.sub(r"^(?:posix|mpiio|hdf5|ncmpi)\.", "", name.lower())
    size = _SIZE.fullmatch(value)
    power = " kmgtp".index((size[2] or " ").lower()) if size else 0
    options[_RENAMED.get(name, name)] = int(size[1]) * 1024**power if size else value
