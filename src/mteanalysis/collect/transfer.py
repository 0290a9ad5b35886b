"""Moves files of any size to and from a device that has only a shell."""

import itertools
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mteanalysis.collect.device import Device
from mteanalysis.errors import MeasurementError

# The agent holds a whole message in memory, and keeps only 16 MiB of what a job prints.
PIECE_BYTES = 2**23
_CHORE_SECONDS = 3600


def chore(device: Device, *lines: str) -> bytes:
    """What the lines print. Raises MeasurementError if one fails."""
    outcome = device.run_script("\n".join(["set -e", *lines]), (), _CHORE_SECONDS)
    if outcome.failure:
        raise MeasurementError(f"its files could not be copied: {outcome.failure}")
    return outcome.printed


def send(device: Device, file: Path, there: str) -> None:
    if file.stat().st_size <= PIECE_BYTES:
        device.put(file, there)
        return
    whole, part = shlex.quote(there), shlex.quote(f"{there}.part")
    chore(device, f": > {whole}")
    with file.open("rb") as source, tempfile.TemporaryDirectory(prefix="mte-") as scratch:
        piece = Path(scratch, "piece")
        while piece.write_bytes(source.read(PIECE_BYTES)):
            device.put(piece, f"{there}.part")
            chore(device, f"cat {part} >> {whole}", f"rm {part}")
    chore(device, f"chmod 700 {whole}")


def pieces(device: Device, there: str) -> Iterator[bytes]:
    for number in itertools.count():
        piece = chore(device, f"dd if={shlex.quote(there)} bs={PIECE_BYTES} skip={number} count=1")
        yield piece
        if len(piece) < PIECE_BYTES:
            return


def fetch(device: Device, there: str) -> bytes:
    return b"".join(pieces(device, there))
