"""The function cache: a large module that is resubmitted is recompiled only where it changed."""
