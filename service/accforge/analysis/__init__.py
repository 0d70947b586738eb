"""Read-only IR analyses that several passes share."""
