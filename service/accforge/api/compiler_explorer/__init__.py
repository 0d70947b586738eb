"""Compiler Explorer's REST API, for its editor plug-ins and for an instance that lists this server as a remote."""

from accforge.api.compiler_explorer.routes import router

__all__ = ["router"]
