"""How a build runs, and the keywords by which users set that and its settings."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any, TypeVar

from vsatool.core import limits
from vsatool.core.errors import VsaError, closest, setting, shown
from vsatool.core.parallel import Progress
from vsatool.readers.settings import Settings

SomeSettings = TypeVar("SomeSettings", bound=Settings)

ENCODING_PASSAGES = "encoding passages"  # the one stage whose work is counted in tokens, and not in shards


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How a build runs. None of this changes a store's bytes."""

    jobs: int | None = None
    scheduler: str | None = None
    wait: bool = False
    force: bool = False  # also goes past the checks in `safeguards`
    public: bool = False
    progress: Progress | None = None
    announce: Callable[[str], None] | None = None  # is told before a model is fetched

    def __post_init__(self) -> None:
        if self.jobs is not None:
            limits.check("jobs", self.jobs, 1, limits.JOBS)


def with_keywords(
    kind: type[SomeSettings], settings: SomeSettings | None, run: RunOptions | None, keywords: Mapping[str, Any]
) -> tuple[SomeSettings, RunOptions]:
    """A build's settings and run options, in which each keyword sets the field of its name."""
    setting_names = [field.name for field in fields(kind)]
    run_names = [field.name for field in fields(RunOptions)]
    known = setting_names + run_names
    if "key" in keywords and "id_field" in known:  # as --key is --id-field to a build of text
        if "id_field" in keywords:
            raise VsaError(f"{setting('key')} and {setting('id_field')} are one setting; give it once")
        keywords = {"id_field" if name == "key" else name: value for name, value in keywords.items()}
    for name in keywords:
        if name not in known:
            raise VsaError(f"this build has no setting {shown(name)}{closest(name, known)}")

    for_settings = {name: value for name, value in keywords.items() if name in setting_names}
    for_run = {name: value for name, value in keywords.items() if name in run_names}
    run = replace(run or RunOptions(), **for_run)
    if settings is not None:
        return replace(settings, **for_settings), run
    for field in fields(kind):
        is_required = field.default is MISSING and field.default_factory is MISSING
        if is_required and field.name not in keywords:
            raise VsaError(f"this build needs {setting(field.name)}")
    return kind(**for_settings), run
