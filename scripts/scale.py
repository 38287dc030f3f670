"""How a build's time and memory, and a query's memory, grow with ten times the input."""

import synthetic
from common import arguments, heading, records, row, unpacked, vsatool


def main() -> None:
    given = arguments(__doc__, ["index-corpus", "build-te", "index-table"])
    work = given.work
    text = unpacked(given.data / "corpora/wikipedia-12m.txt.xz", work)
    table = unpacked(given.data / "tables/flights.csv.xz", work)
    heading(
        "Build", "Input", "Distinct words", "Seconds", "Growth", "Peak MB", "Store, MB", "Query, s", "Query, peak MB"
    )
    for command in given.only:
        if command == "index-table":
            inputs, query = (table, synthetic.repeated_rows(table, work / "flights-10.csv", 10)), ["--like", 1000]
        else:
            inputs, query = (text, synthetic.grown_text(text, work / "wikipedia-10.txt", 10)), ["king"]
        store, first = work / "scale.vsa", None
        for source in inputs:
            built = sorted(vsatool(command, source, "-o", store, "--force") for _ in range(3))[1]
            asked, (info,) = min(vsatool("query", store, *query) for _ in range(3)), records("info", store)
            first = first or built.seconds
            size = f"{info['tokens']:,} words" if "tokens" in info else f"{info['items']:,} rows"
            words = (
                info["text"]["terms"]
                if "text" in info
                else info["items"] + info["rare_words"]
                if "tokens" in info
                else 0
            )
            figures = (
                f"{built.seconds:.1f}",
                f"{built.seconds / first:.1f}",
                f"{built.megabytes:.0f}",
                f"{info['bytes'] / 1e6:.0f}",
            )
            row(
                command, size, f"{words:,}" if words else "", *figures, f"{asked.seconds:.2f}", f"{asked.megabytes:.0f}"
            )
        store.unlink()


if __name__ == "__main__":
    main()
