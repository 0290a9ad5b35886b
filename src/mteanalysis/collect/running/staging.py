"""Puts a program and its inputs where a device can run them."""

import os
import shlex
import shutil
import struct
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from mteanalysis.collect.device import Device
from mteanalysis.collect.targets.base import Target
from mteanalysis.errors import MteError

MOST_BYTES = 2**30

_MACHINES = {62: "x86_64", 183: "aarch64"}


class Stage:
    """A remote device gets a scratch folder that mirrors the current one, as far as is needed."""

    def __init__(self, device: Device, inputs: Sequence[Path]) -> None:
        self._device, self._bytes = device, 0
        self._placed: set[str] = set()
        # Whatever the program is, or reads by name: a change in these makes another measurement.
        self.files: set[Path] = set()
        self.folder = str(Path.cwd()) if device.target.shares_files else device.scratch_folder()
        for path in inputs:
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                if file.is_file():
                    self._place(str(file))

    def words(self, words: tuple[str, ...]) -> tuple[str, ...]:
        program, *arguments = words
        device = self._device
        if device.target.shares_files:
            found = find_program(program, device.arch, device.target)
            self.files.add(found)
            return (str(found) if device.is_borrowed else program, *arguments)
        if "/" in program and self._is_ours(program):
            _check_program(Path(program), device.arch, device.target)
            self.files.add(Path(program))
            program = self._place(program)
        return (
            program,
            *(self._place(word) if self._is_ours(word) else word for word in arguments),
        )

    def _is_ours(self, word: str) -> bool:
        """An absolute path that the device has too means the device's own file."""
        is_file = os.path.isfile(word)  # noqa: PTH113  # Path.is_file raises on a long word.
        return is_file and not (word.startswith("/") and self._device.has(word))

    def _place(self, name: str) -> str:
        """The file's name on the device: its own, unless that leads out of the folder."""
        if self._device.target.shares_files:
            return name
        path = PurePosixPath(name)
        outside = path.is_absolute() or ".." in path.parts
        there = f"./outside{Path(name).resolve()}" if outside else name
        if there not in self._placed:
            self._placed.add(there)
            self._bytes += Path(name).stat().st_size
            if self._bytes > MOST_BYTES:
                raise MteError("over 1 GiB to copy; put large files on the device yourself")
            target = PurePosixPath(self.folder, there)
            self._device.shell(f"mkdir -p {shlex.quote(str(target.parent))}")
            self._device.put(Path(name), str(target))
        return there


def find_program(name: str, arch: str, target: Target) -> Path:
    """On this machine."""
    found = shutil.which(name)
    if not found:
        hint = "check its name, and that it may be run"
        local = Path(name).is_file() and "/" not in name
        raise MteError(f"cannot run {name}; {f'write ./{name}' if local else hint}")
    _check_program(Path(found), arch, target)
    return Path(found)


def _check_program(path: Path, wanted: str, target: Target) -> None:
    with path.open("rb") as file:
        head = file.read(20).ljust(20)
    arch = _MACHINES.get(struct.unpack("<H", head[18:])[0]) if head[:4] == b"\x7fELF" else ""
    if arch != wanted and (arch != "" or target.launcher):
        raise MteError(
            f"{path} is not a program for {wanted}, which {target.name} runs; build it for that"
        )
