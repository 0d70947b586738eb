"""The job history in SQL."""
