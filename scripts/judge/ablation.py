"""What each stage of linking earns: the test sets' figures with one stage taken out, and the judges as they are."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import heading, row
from linkage import f1, merged_away
from threadpoolctl import threadpool_limits

from judge import public
from judge.tasks import Task
from vsatool.core.parallel import cores
from vsatool.linkage import judge, weighing
from vsatool.linkage.linking import Linker, LinkSettings
from vsatool.linkage.sources import read_tables

WITHOUT: dict[str, AbstractContextManager] = {
    "Nothing": nullcontext(),
    "The judge": patch("vsatool.linkage.linking.judged", lambda _rows, weighed, _: weighed.probabilities),
    "Its second forest": patch.object(
        judge, "second_look", lambda _graph, looks, _: np.concatenate([look.log_odds for look in looks])
    ),
    "The own model's vote": patch.object(judge, "with_vote", lambda _rows, log_odds, _: log_odds),
    "Contradictions": patch.object(judge, "ceilings", lambda *_: 1),
    "Thinning": patch("vsatool.linkage.decisions.reunited", lambda _rows, clusters, *_: clusters),
    "The join's reweighting": patch.object(weighing, "ROUNDS", 0),
}


def figure(stage: str, task: Task, judges: Path) -> float:
    with WITHOUT[stage], patch.object(judge, "PATH", judges / f"{task.source}.npz"):
        partners = Linker(read_tables(task.tables, {}), LinkSettings()).linkage().decisions.partners
    return merged_away(partners) if task.name.startswith("distinct") else f1(task, partners)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/data.md describes")
    parser.add_argument("--judges", type=Path, default=Path("build/work/judges"), help="as `make judge` leaves them")
    given = parser.parse_args()
    threadpool_limits(1)
    tasks = public.test_tasks(given.data)
    kinds = np.array([task.name.partition(" ")[0] for task in tasks])
    is_distinct, is_planted = kinds == "distinct", kinds == "planted"
    heading("Without", "Mean F1", "Most merged away", "Mean F1, planted")
    with get_context("fork").Pool(cores()) as pool:
        for stage in WITHOUT:
            figures = np.array(pool.starmap(figure, [(stage, task, given.judges) for task in tasks], chunksize=1))
            row(
                stage,
                figures[~is_distinct & ~is_planted].mean(),
                figures[is_distinct].max(),
                figures[is_planted].mean(),
            )


if __name__ == "__main__":
    main()
