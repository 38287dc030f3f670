"""The semantic space models of §2.2. Each takes a `Training`, and gives the words' unit vectors in order, in parts."""
