"""The playground: the page that `frontend/` builds, under a strict content security policy."""

import os
import secrets
from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, HTMLResponse, Response

router = APIRouter(include_in_schema=False)

PAGE_DIRECTORY = Path(os.environ.get("ACCFORGE_PLAYGROUND_DIR") or Path(__file__).parents[1] / "page")

_NONCE_PLACEHOLDER = "{{nonce}}"
# CodeMirror adds its rules in a <style> element, which the nonce admits. No script has one.
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self'; connect-src 'self'; "
    "font-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_NOT_BUILT_HTML = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<title>accforge</title>
<h1>The playground is not built</h1>
<p>accforge was installed without Node.js. The API works: see <a href="docs">its documentation</a>.
<p>To get the playground, install Node.js 26 or newer. Then run <code>make playground</code> in a checkout and reload
this page, or install the package again with <code>pip install --force-reinstall --no-cache-dir</code>.
</html>
"""
_ASSET_HEADERS = {
    "Cache-Control": "public, max-age=31536000, immutable",  # Each name holds a hash of the content.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'",  # A web worker takes its script's policy.
    "X-Content-Type-Options": "nosniff",
}


@router.api_route("/", methods=["GET", "HEAD"])
def get_page() -> Response:
    try:
        page = (PAGE_DIRECTORY / "index.html").read_text(encoding="utf-8")
    except FileNotFoundError:
        page = _NOT_BUILT_HTML
    nonce = secrets.token_urlsafe(16)
    headers = {
        "Cache-Control": "no-store",
        "Content-Security-Policy": _CONTENT_SECURITY_POLICY.format(nonce=nonce),
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(page.replace(_NONCE_PLACEHOLDER, nonce), headers=headers)


@router.api_route("/assets/{name}", methods=["GET", "HEAD"])
def get_asset(name: str) -> Response:
    for asset in PAGE_DIRECTORY.glob("assets/*"):
        if asset.name == name:
            return FileResponse(asset, headers=_ASSET_HEADERS)
    raise HTTPException(404, "the playground has no such file; reload the page")
