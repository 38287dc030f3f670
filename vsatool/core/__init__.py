"""What every layer needs: errors, limits, array types and the cores of the machine."""
