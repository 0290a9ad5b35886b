"""How each server is started, known to be ready, loaded and stopped."""

from functools import cache
from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict

from mteanalysis.collect.toolchain import collectors_folder


class Server(BaseModel):
    """Its steps are for the shell, which has the cell's params and the options as variables."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    packages: list[str]
    programs: list[str]
    folders: str = ""  # A pattern: where to look for the programs, before the PATH.
    defaults: dict[str, int]
    mixes: list[str]  # The first is the default.
    preload: str = ""
    prepare: str = ""
    start: str
    ready: str = ""  # Besides listening.
    load: str = ""  # Without one, `start` runs to its end and prints the report.
    stop: str = "TERM"
    tidy: str = ""  # Removes what a killed server leaves outside its folder.
    errors: str  # A pattern that spoils the run, in the report or in the server's log.
    report: str
    caveat: str = ""

    @property
    def finding_programs(self) -> str:
        return f'for each in /usr/sbin {self.folders}; do PATH="$each:$PATH"; done; export PATH\n'


def servers_folder() -> Path:
    return collectors_folder() / "servers"


@cache
def described_servers() -> dict[str, Server]:
    return {
        path.stem: Server.model_validate(yaml.safe_load(path.read_text(encoding="utf-8")))
        for path in sorted(servers_folder().glob("*.yaml"))
    }
