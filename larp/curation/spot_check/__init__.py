"""The spot check: a person labels about 100 rows blind, which measures the noise without bias."""

from larp.curation.spot_check.check import CANNOT_TELL, NO_CLASS, SpotCheck

__all__ = ["CANNOT_TELL", "NO_CLASS", "SpotCheck"]
