"""An OpenACC compiler as a service."""

__version__ = "0.1.0"
