"""Learner-agnostic robust prefiltering: one subset for many learners, and what it costs them."""

from pkgutil import resolve_name
from typing import Any

# Loaded on first use, so that `larp --help` and worker processes import only what they need.
_PUBLIC = {
    "CurateConfig": "larp.curation.config:CurateConfig",
    "LarpError": "larp.errors:LarpError",
    "StudyConfig": "larp.study.config:StudyConfig",
    "SweepConfig": "larp.sweep.config:SweepConfig",
    "accept": "larp.flows.accept:accept_release",
    "curate": "larp.flows.launch:run_curation",
    "verify": "larp.release.verify:verify",
    "run_study": "larp.flows.launch:run_study",
    "run_sweep": "larp.flows.launch:run_sweep",
    "score": "larp.scoring:score",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'larp' has no attribute {name!r}")
    return resolve_name(_PUBLIC[name])
