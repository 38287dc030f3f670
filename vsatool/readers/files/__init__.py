"""From a path or a pipe to UTF-8, cut into shards."""
