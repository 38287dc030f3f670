"""What every layer needs: errors, limits, array types and running in parallel."""

__version__ = "0.3.0"  # part of every store's recipe, so that a new release builds stores again
