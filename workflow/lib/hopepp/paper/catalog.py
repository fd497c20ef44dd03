"""The targets that test the paper, and the restrictions on their studies."""

from hopepp.errors import HopeppError
from hopepp.study.catalog import SHARED_KEYS, Catalog
from hopepp.study.config import Study

CLAIMS = "claims"


class PaperCatalog(Catalog):
    """A catalog with the targets `claims`, `verify_claims`, `verify` and `record`."""

    def _get_target_studies(self, name: str) -> list[Study]:
        if name in (CLAIMS, "verify_claims"):
            return [study for key, study in self.studies.items() if key.startswith(f"{CLAIMS}-")]
        is_paper = name in ("verify", "record")
        return [self.paper_study] if is_paper else super()._get_target_studies(name)

    def _get_override_keys(self, name: str) -> set[str]:
        # The verdicts depend on the methods and parameters that the claims' studies specify.
        return SHARED_KEYS if name.startswith(CLAIMS) else super()._get_override_keys(name)

    def _check_shipped_study(self, study: Study) -> None:
        super()._check_shipped_study(study)
        if study.study.startswith(CLAIMS) and study.repeats < 2:
            raise HopeppError(f"repeats must be >= 2 for the claims' verdicts, got {study.repeats}")
