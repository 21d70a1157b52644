"""What `patrec evaluate` found: in a few lines of text, and in full as a page."""

from collections.abc import Sequence

from patrec_dask.archive.locations import printable, without_secrets
from patrec_dask.report.rendering import duration, render
from patrec_dask.workbench.results import Evaluation, Result

RULES_PRINTED = 40
Row = dict[str, str]


def experiment_report(name: str, found: Evaluation) -> str:
    return render(
        "experiment.html",
        name=without_secrets(name),
        found=found,
        tables=tables(found),
        advice=_advice(found),
    )


def experiment_text(found: Evaluation) -> str:
    parts = [
        "\n".join(
            [
                f"{found.rows:,} rows in {found.classes} classes; {found.splits}.",
                *(f"{n}." for n in found.notes),
            ]
        )
    ]
    parts += [_aligned(rows) for rows in tables(found).values()] + _advice(found)
    for result in found.results:
        if len(found.results) == 1:
            parts.append(_details(result))
        if len(result.rules) > RULES_PRINTED:
            parts.append(
                f"The {len(result.rules):,} rules of {result.title} are in --report and --json."
            )
        elif result.rules:
            parts.append("\n".join([f"Rules of {result.title}:", *map(printable, result.rules)]))
    return "\n\n".join(parts)


def tables(found: Evaluation) -> dict[str, list[Row]]:
    """By title; none is empty."""
    every = {
        "Accuracy": [
            {
                "Classifier": result.title,
                "Features": f"{result.columns:,}",
                "Accuracy": f"{result.accuracy:.2%}",
                **(
                    {"Range": f"{min(result.accuracies):.1%} to {max(result.accuracies):.1%}"}
                    if result.accuracies[1:]
                    else {}
                ),
                **(
                    {
                        "Words": f"{result.words.accuracy_by_glyphs:.1%}",
                        "With the HMM": f"{result.words.accuracy_by_hmm:.1%}",
                    }
                    if result.words
                    else {}
                ),
                "Time": duration(sum(result.seconds.values())),
            }
            for result in found.results
        ],
        "Is the best really better?": [
            {
                "The best against": test.other,
                "Points ahead": f"{100 * test.difference:.2f}",
                "Levene's p": _figure(test.levene_p),
                "Student's t": _figure(test.t),
                "Its p": _figure(test.p),
            }
            for test in found.comparisons
        ],
        "Clusterings": [
            {
                "Method": " on ".join(filter(None, (each.method, " + ".join(each.features)))),
                "Clusters": f"{each.clusters:,}",
                "Classes to clusters": f"{each.accuracy:.2%}",
                "Purity": f"{each.purity:.2%}",
                "SSE": f"{each.sse:,.{2 * (each.sse < 1000)}f}",
                "Silhouette": _figure(each.silhouette),
                "Time": duration(each.seconds),
            }
            for each in found.clusterings
        ],
    }
    return {title: rows for title, rows in every.items() if rows}


def _advice(found: Evaluation) -> list[str]:
    rated = [each for each in found.clusterings if each.silhouette is not None]
    if len({each.clusters for each in rated}) < 2:
        return []
    best = max(rated, key=lambda each: each.silhouette or 0)
    return [
        f"The silhouette is highest with {best.clusters} clusters, by {best.method}. "
        "More than that are worth having while the SSE still falls steeply."
    ]


def _details(result: Result) -> str:
    names, cells = [printable(own.name) for own in result.classes], enumerate(result.confusion)
    slips = [(n, names[a], names[b]) for a, row in cells for b, n in enumerate(row) if n and a != b]
    lines = {
        "Chosen": ", ".join(f"{name} {value}" for name, value in result.chosen.items()),
        "Selected": ", ".join(map(printable, result.selected[:60]))
        + ", ..." * (len(result.selected) > 60),
        "Commonest mistakes": ", ".join(
            f"{a} as {b} ({n})" for n, a, b in sorted(slips, reverse=True)[:8]
        ),
    }
    return "\n".join(f"{title}: {text}." for title, text in lines.items() if text)


def _aligned(rows: Sequence[Row]) -> str:
    lines = [[*rows[0]], *([*row.values()] for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([title.ljust(first), *map(str.rjust, cells, widths)]) for title, *cells in lines
    )


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"
