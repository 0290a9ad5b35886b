"""What a study's dvc.yaml declares, and how a running chapter learns its own share of that."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import yaml

from mteanalysis.errors import MteError

DECLARED_VARIABLE = "MTE_DECLARED"


class Declared(NamedTuple):
    deps: list[str]
    params: list[str]


def read_stages(study: Path) -> dict[str, Declared]:
    path = study / "dvc.yaml"
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        stages = yaml.load(path.read_bytes(), loader)["stages"]
        return {
            name: Declared(stage.get("deps", []), stage.get("params", []))
            for name, stage in stages.items()
        }
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise MteError(f"{path}, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise MteError(f"{path}: has no `stages`; copy it from a new study") from None


def declared_here() -> Declared | None:
    """What the running chapter's stage depends on. None in JupyterLab, where anything goes."""
    text = os.environ.get(DECLARED_VARIABLE)
    return Declared(*json.loads(text)) if text else None
