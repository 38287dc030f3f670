"""Word models: the tensor encoding of Symonds, Bruza, Sitbon and Turner, and those it is compared with."""
