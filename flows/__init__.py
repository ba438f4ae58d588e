"""The flows, and the command line that starts them."""

import larp.tasks  # noqa: F401  (switches telemetry off before a flow imports Prefect)
