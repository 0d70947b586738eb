"""The HTTP application."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from accforge import __version__
from accforge.api import compiler_explorer, problems
from accforge.api.auth.middleware import AuthMiddleware, add_security_scheme
from accforge.api.middleware.body_limit import BodyLimitMiddleware
from accforge.api.routes import compile, events, exports, health, job_files, jobs, metrics, passes, playground, workers
from accforge.api.store_probe import StoreProbe
from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.history.pruning import run_background_pruner
from accforge.scheduler.local_queue import open_local_queue
from accforge.scheduler.queue import Queue
from accforge.store.keys import KeyRepository
lazy from accforge.scheduler.cluster.queue import open_cluster_queue  # Needs the extra `postgres`.


def create_app(settings: Settings, history: History) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[dict[str, object]]:
        async with _open_queue(history, settings) as queue, run_background_pruner(history, settings) as pruner:
            yield {"history": history, "queue": queue, "pruner": pruner}

    app = FastAPIOffline(
        title="accforge",
        summary="An OpenACC compiler as a service",
        version=__version__,
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": problems.describe_problem_response("A bad request")},
    )
    job_resources = (jobs, job_files, exports, events, compile, compiler_explorer)
    for resource in (*job_resources, passes, workers, health, metrics, playground):
        app.include_router(resource.router)
    app.add_middleware(BodyLimitMiddleware, max_bytes=settings.max_body)
    app.add_middleware(AuthMiddleware, settings=settings, keys=KeyRepository(history.database))
    app.add_middleware(metrics.RequestMetricsMiddleware)  # Last, so that it sees what the others refuse.
    app.state.store_probe = StoreProbe(history.database)
    problems.register_exception_handlers(app)
    add_security_scheme(app, settings)
    return app


def _open_queue(history: History, settings: Settings) -> AbstractAsyncContextManager[Queue]:
    if history.database.is_sqlite:
        return open_local_queue(history, settings)

    return open_cluster_queue(history, settings)
