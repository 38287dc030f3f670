"""Tables and corpora: one model, stored as segments that stand alone."""
