"""What Prefect's dashboard calls a run."""

from prefect.context import FlowRunContext
from prefect.runtime import flow_run


def title_unless_named() -> str:
    """A run that a person started from a deployment has a name already."""
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    if run and run.deployment_id and not run.auto_scheduled:
        return run.name
    return str(flow_run.parameters["config"].title)
