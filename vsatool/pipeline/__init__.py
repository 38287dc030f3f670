"""What every build shares: its inputs, its workers, and the steps that keep a store safe."""
