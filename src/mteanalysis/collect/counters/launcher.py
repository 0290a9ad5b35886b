"""Runs a command under a tool, so that the variant reaches the command and not the tool.

A shell stands between the two. It sets the variant's environment, undoes what the tool and we
changed, and tells the exit status, which neither perf nor simpleperf reliably passes on.
"""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from mteanalysis.collect.tasks import Command, Outcome, Site
from mteanalysis.errors import MteError

_TOOLS_OWN = {
    "GLIBC_TUNABLES": "glibc.mem.tagging=0",
    "MEMTAG_OPTIONS": "off",
    "LD_PRELOAD": "",
    "LC_ALL": "C",
    "PERF_CONFIG": "/dev/null",
}
_SET_BY_PERF = ("PATH", "PREFIX", "PERF_BUILDID_DIR", "DEBUGINFOD_URLS")
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_MARK = "mte-exit-status"
_STATUS = re.compile(rf"\n{_MARK} (\d+)\n")


class Launch(NamedTuple):
    # The command's status, if it ran; otherwise the tool's.
    outcome: Outcome
    ran: bool


class Launcher:
    def __init__(self, site: Site) -> None:
        self._site = site
        names = [*_TOOLS_OWN, *_SET_BY_PERF]
        asked = " ".join(f'"${{{name}+{name}=${name}}}"' for name in names)
        found = site.device.shell(f'printf "%s\\0" {asked}').split("\0")
        self._original = dict(each.split("=", 1) for each in found if each)
        self._unset = [name for name in names if name not in self._original]

    def alone(self, tool: Sequence[str]) -> Outcome:
        return self._site.device.run(Command(tool, _TOOLS_OWN), (), self._site.timeout)

    def under(self, tool: Sequence[str], command: Command, cpus: Sequence[int]) -> Launch:
        variables = {**self._original, **command.environment}
        exports = shlex.join(f"{name}={value}" for name, value in variables.items())
        script = (
            f'(unset {" ".join(self._unset)}; export {exports}; exec "$@"); '
            f'printf "\\n{_MARK} %d\\n" $? >&2'
        )
        whole = Command([*tool, "sh", "-c", script, "sh", *command.words], _TOOLS_OWN)
        site = self._site
        outcome = site.device.run(whole._replace(folder=command.folder), cpus, site.timeout)
        *before, last = _STATUS.split(outcome.errors)
        if not before:
            return Launch(outcome, ran=False)
        status = int(before[-1])
        # After a failure the last words should be the command's, and not the tool's.
        errors = before[-2] if status else last
        return Launch(outcome._replace(status=status, errors=errors), ran=True)


def check_names(names: Sequence[str]) -> None:
    for name in names:
        if not _SHELL_NAME.fullmatch(name):
            raise MteError(
                f"--env: a counted run cannot be given {name!r}; name it with letters, digits and _"
            )
