"""Prints the API's OpenAPI schema, from which the playground's types are generated."""

import json

from accforge.api.main import create_app
from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.store.database import Database

if __name__ == "__main__":
    unopened = History(Database("sqlite:///unopened.db"))  # Only a running application connects.
    print(json.dumps(create_app(Settings(), unopened).openapi()))
