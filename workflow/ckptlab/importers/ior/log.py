"""What IOR printed. Its text and its JSON have the same facts in the same order, so both fill one `Log`."""

import re
from dataclasses import dataclass, field

NUMBER = re.compile(r"\d{1,18}(?:\.\d{1,18})?")

# What `srun --label` and `mpirun --tag-output` or `-prepend-rank` put before each line.
_RANK_LABEL = re.compile(r"^(?: *\d+: |\[\d+,\d+\]<std\w+>: ?|\[\d+\] )", re.MULTILINE)

# Messages that stand between the results in either format.
MESSAGES = (
    r"hints (?P<hints_kind>passed|returned) [\w ()]{1,40}\{\n(?P<hints>(?:[^{}\n]*\n){0,200}?)\}"
    r"|Using actual aggregate bytes moved *= *(?P<moved>\d{1,18})"
    r"|stonewalling pairs accessed min: \d+ max: (?P<pairs>\d{1,18})"
    r"|Commencing (?:write|read) performance test: (?P<commenced>\w{3} \w{3} +\d+ [\d:]{8} \d{4})"
    r"|ncorrect data on (?P<incorrect>write|read)"
    r"|(?P<no_fsync>fsync\(\) only available in POSIX)"
)
_HINT = re.compile(r"^\s+(\w+) = (.*)", re.MULTILINE)
_OF_INVOCATION = {"Began", "Command line", "Machine"}


@dataclass
class Result:
    operation: str
    iteration: int
    # As printed, because the digits say how exact each is.
    mib_per_s: str
    seconds: str
    block_kib: str
    transfer_kib: str
    # What IOR said during this phase.
    messages: dict[str, str] = field(default_factory=dict)


@dataclass
class Test:
    invocation: dict[str, str]
    facts: dict[str, str] = field(default_factory=dict)
    hints: dict[str, dict[str, str]] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    # By operation: the mean of the summary block, which has more digits than the result lines.
    mean_mib_per_s: dict[str, str] = field(default_factory=dict)


class Log:
    def __init__(self) -> None:
        self.tests: list[Test] = []
        self._invocation: dict[str, str] = {}
        self._messages: dict[str, str] = {}

    @property
    def test(self) -> Test:
        """The test that is being printed."""
        if not self.tests or self.tests[-1].invocation is not self._invocation:
            self.start_test()
        return self.tests[-1]

    def start_invocation(self, version: str) -> None:
        self._invocation = {"Version": version}

    def start_test(self) -> None:
        self.tests.append(Test(self._invocation))
        self._messages = {}

    def add_fact(self, name: str, value: str) -> None:
        if name in _OF_INVOCATION:
            self._invocation.setdefault(name, value)
        elif not self.test.results:
            self.test.facts.setdefault(name, value)

    def add_result(self, result: Result) -> None:
        self.test.results.append(result)
        result.messages, self._messages = self._messages, {}

    def add_mean(self, test_id: str, operation: str, mib_per_s: str) -> None:
        for test in reversed(self.tests):
            if test.invocation is not self._invocation:
                break
            if test.facts.get("TestID") == test_id and NUMBER.fullmatch(mib_per_s):
                test.mean_mib_per_s[operation] = mib_per_s

    def add_message(self, match: re.Match[str]) -> None:
        kind = str(match.lastgroup)
        if kind == "hints":
            hints = {name: value.strip() for name, value in _HINT.findall(match["hints"])}
            self.test.hints.setdefault(match["hints_kind"], hints)
        elif kind == "no_fsync":
            self._invocation[kind] = match[kind]
        elif match["incorrect"] == "write" and self.test.results:
            # A write is checked after its line is printed, and a read before.
            self.test.results[-1].messages[kind] = match[kind]
        else:
            self._messages[kind] = match[kind]


def without_rank_labels(text: str) -> str:
    return _RANK_LABEL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
