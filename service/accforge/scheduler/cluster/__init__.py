"""The queue of a cluster, on PostgreSQL. Only this package imports Procrastinate."""
