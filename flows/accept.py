"""A person's answer to a run that was above its limits."""

import time
from pathlib import Path

from larp.curation.result import CurationResult
from larp.release.holding import accept
from larp.tasks import outbox
from larp.tasks.release_records import release_record


def accept_release(folder: Path | str) -> CurationResult:
    """Publish a version that was held back. Later runs of the same input then succeed.

    `folder` is the held one, or the release's own for whichever version is held now.
    """
    status = accept(Path(folder))
    outbox.post(release_record(status), [], round(1000 * time.time()), {})
    outbox.catch_up()
    return status.newest.result()
