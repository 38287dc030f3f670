"""What every build shares: its workers, and the steps that keep a store safe."""
