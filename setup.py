"""Builds the C kernels. They are optional: without a compiler their Python twins serve."""

from pathlib import Path

from setuptools import Extension, setup

kernels = Path("vsatool/kernels")

setup(
    ext_modules=[
        Extension(
            "vsatool.kernels._native",
            sources=sorted(str(path) for path in kernels.glob("*.c")),
            depends=[str(kernels / "kernels.h")],
            # Fused multiply-add would round differently from the twins, and change a store's bytes.
            extra_compile_args=["-O3", "-ffp-contract=off", "-fvisibility=hidden"],
            optional=True,
        )
    ]
)
