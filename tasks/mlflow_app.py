"""The application that our own MLflow server serves.

`mlflow server` has no place for a guard, so this takes what that command uses inside.
"""

import os
from pathlib import Path

from starlette.responses import HTMLResponse
from starlette.routing import Route

from larp.owner_only import OwnerOnly
from larp.tasks.servers import DATABASE_VARIABLE, SECRET_VARIABLE, mlflow_artifacts

# The page keeps its choices in the browser alone. It would start in a mode that shows traces and
# no runs, and with a chat panel over a quarter of the window.
_SHOW_RUNS = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
</script>"""


def create() -> OwnerOnly:
    os.environ["_MLFLOW_SERVER_FILE_STORE"] = os.environ[DATABASE_VARIABLE]
    os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = mlflow_artifacts()
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import create_fastapi_app

    index = Path(str(pages.static_folder), "index.html").read_text(encoding="utf-8")
    first_page = index.replace("<head>", f"<head>{_SHOW_RUNS}")
    app = create_fastapi_app()
    app.router.routes.insert(0, Route("/", lambda _: HTMLResponse(first_page)))
    return OwnerOnly(app, os.environ[SECRET_VARIABLE])
