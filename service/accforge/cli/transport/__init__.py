"""HTTP requests and retries without httpx or Pydantic, for commands that must start quickly."""
