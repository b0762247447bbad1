"""Bayesian RNA-seq analysis that says which calls are fragile."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from candorseq.api import audit, book, fit, load
    from candorseq.errors import InputError
    from candorseq.pattern.api import patterns
    from candorseq.run import Run

__version__ = "0.4.0"
__all__ = ["InputError", "Run", "audit", "book", "fit", "load", "patterns"]

_HOMES = {"InputError": "errors", "Run": "run", "patterns": "pattern.api"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `candorseq --help` waits for no library."""
    if name not in __all__:
        raise AttributeError(f"module 'candorseq' has no attribute {name!r}")
    return getattr(import_module(f"candorseq.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
