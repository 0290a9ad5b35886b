"""One rule gives every claim its verdict."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mteanalysis.analysis.claims.cells import CellFinder, NoDataError
from mteanalysis.analysis.claims.quantities import Band, Found, evaluate, selections
from mteanalysis.data.claims import Claim, ClaimsFile, Source
from mteanalysis.data.dataset import Dataset
from mteanalysis.data.settings import Settings
from mteanalysis.errors import MteError

SUPPORTED, DIFFERS, INCONCLUSIVE, NO_DATA = "supported", "differs", "inconclusive", "no-data"

COLUMNS = [
    "id", "source", "section", "topic", "statement", "claimed", "interpreted", "found", "low",
    "high", "scale", "unit", "band_low", "band_high", "verdict", "basis", "judged_by",
    "estimator", "datasets", "evidence", "needs", "note",
]  # fmt: skip

# A claim's own scale is gain × (quantity - offset).
_SCALES = {"ratio": (1, 0), "number": (1, 0), "overhead": (100, 1), "percent": (100, 0)}
# Logs and back leave a printed 1.25 a hair away from 1.25.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Finding:
    claim: Claim
    source: Source
    row: dict[str, Any]
    found: Found | None


def audit(
    files: dict[Path, ClaimsFile], datasets: list[Dataset], settings: Settings
) -> list[Finding]:
    finder = CellFinder(datasets)
    findings = []
    for path, file in files.items():
        for claim in file.claims:
            try:
                findings.append(_examine(claim, file.source, finder, settings))
            except MteError as error:
                raise MteError(f"{path}: claim {claim.id}: {error}") from None
    return findings


def audit_table(findings: list[Finding]) -> pd.DataFrame:
    return pd.DataFrame([finding.row for finding in findings], columns=COLUMNS)


def _examine(claim: Claim, source: Source, finder: CellFinder, settings: Settings) -> Finding:
    claimed, band = _claimed(claim)
    row = claim.model_dump(include=set(COLUMNS)) | dict.fromkeys(
        ["basis", "judged_by", "datasets", "evidence"], ""
    )
    row |= {"source": source.id, "claimed": claimed, "verdict": NO_DATA}
    row |= {"band_low": _finite(band[0]), "band_high": _finite(band[1])}
    if claim.quantity and claim.quantity.equivalence:
        row["interpreted"] = True
    if claim.explains:
        finder.vocabulary.check_explanation(claim.explains)
    if claim.quantity is None:
        return Finding(claim, source, row, None)

    for cells in selections(claim.quantity):
        finder.check_names(cells)
    gain, offset = _SCALES[claim.scale]
    band = (band[0] / gain + offset, band[1] / gain + offset)
    try:
        found = evaluate(claim.quantity, finder, claim.estimator, band)
    except NoDataError as lack:
        needs = claim.needs or f"The runs that its quantity names: {lack}."
        return Finding(claim, source, row | {"needs": needs}, None)

    low, high = found.interval(settings.confidence)
    within = "interval within one process" if found.cells["one_process"].any() else "interval"
    row |= {
        "found": gain * (found.value - offset),
        "low": _finite(gain * (low - offset)),
        "high": _finite(gain * (high - offset)),
        "verdict": _verdict(found, band, bool(claim.quantity.equivalence), settings.confidence),
        "basis": "table" if found.cells["printed"].any() else "runs",
        "judged_by": "point" if np.isnan(low) else within,
        "datasets": ";".join(sorted(set(found.cells["dataset"]))),
        "evidence": ";".join(sorted(set(found.cells["evidence"]))),
        "needs": "",
    }
    return Finding(claim, source, row, found)


def _finite(number: float) -> float:
    return number if np.isfinite(number) else np.nan


def _claimed(claim: Claim) -> tuple[str, Band]:
    if claim.quantity and claim.quantity.equivalence:
        margin = claim.quantity.equivalence.margin
        return f"1, within {100 * margin:g}%", (1 / (1 + margin), 1 + margin)
    if claim.claimed is None:
        return "", (np.nan, np.nan)
    suffix = "%" if claim.scale in ("overhead", "percent") else ""
    return claim.claimed.text(suffix), claim.claimed.band()


def _verdict(found: Found, band: Band, is_equivalence: bool, confidence: float) -> str:
    floor, ceiling = band[0] - _ROUNDING, band[1] + _ROUNDING
    supported = floor <= found.value <= ceiling
    low, high = found.interval(confidence)
    if np.isnan(low):
        return SUPPORTED if supported else DIFFERS
    if is_equivalence:
        # Two one-sided tests, which is to say the interval at twice the error rate.
        inner = found.interval(2 * confidence - 1)
        supported = supported and floor <= inner[0] and inner[1] <= ceiling
    if supported:
        return SUPPORTED
    return DIFFERS if high < floor or low > ceiling else INCONCLUSIVE
