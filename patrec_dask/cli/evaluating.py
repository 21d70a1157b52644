"""`patrec evaluate`: the workbench."""

from pathlib import Path
from typing import Annotated, Any

import typer

from patrec_dask.cli.options import Scheduler, names_in

_ROWS, _PREPARING, _CLUSTERING = "Choosing the rows", "Preparing the features", "Clustering"


def _option(panel: str | None, metavar: str, text: str, *names: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
    )


def evaluate(
    train: Annotated[
        str,
        typer.Argument(help="Class folders, a ZIP of them, idx images, npz, CSV, ARFF, or an OUT."),
    ],
    test: Annotated[
        str | None, _option(None, "SET", "A set to test on; else five seeded splits.")
    ] = None,
    features: Annotated[
        list[str] | None, _option(None, "A,B", "Families of features. Repeat it to compare lists.")
    ] = None,
    classifier: Annotated[
        list[str] | None, _option(None, "C,D", "Classifiers to compare; svm if none.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    report: Annotated[
        Path | None, _option(None, "FILE", "Write a page of HTML, with the mistakes.")
    ] = None,
    save: Annotated[
        Path | None, _option(None, "FILE", "Keep the best, for `patrec run --classifier`.")
    ] = None,
    scheduler: Scheduler = None,
    workers: Annotated[int | None, _option(None, "N", "Threads on this machine.")] = None,
    train_share: Annotated[float | None, _option(_ROWS, "SHARE", "To train on; 0.8.")] = None,
    repeats: Annotated[int | None, _option(_ROWS, "N", "Seeded splits; 5.")] = None,
    folds: Annotated[int | None, _option(_ROWS, "K", "Cross-validate instead.")] = None,
    first: Annotated[int | None, _option(_ROWS, "N", "Train on the first N rows instead.")] = None,
    merge: Annotated[
        list[str] | None, _option(_ROWS, "0,O,o", "Count these classes as the first.")
    ] = None,
    class_column: Annotated[
        str | None, _option(_ROWS, "NAME", "A table's column of classes.")
    ] = None,
    seed: Annotated[int | None, _option(_ROWS, "N", "Fixes every random choice.")] = None,
    size: Annotated[
        str | None, _option(_PREPARING, "NAME", "moments, box, stretch or none.")
    ] = None,
    slant: Annotated[str | None, _option(_PREPARING, "NAME", "moments or none.")] = None,
    strokes: Annotated[str | None, _option(_PREPARING, "NAME", "thin, even or none.")] = None,
    selection: Annotated[str | None, _option(_PREPARING, "NAME", "Such as gain-ratio.")] = None,
    selected: Annotated[int | None, _option(_PREPARING, "N", "Features to keep; half.")] = None,
    scaling: Annotated[
        str | None, _option(_PREPARING, "NAME", "family, z-score, min-max or none.")
    ] = None,
    reduction: Annotated[str | None, _option(_PREPARING, "NAME", "pca, lda or none.")] = None,
    dimensions: Annotated[
        int | None, _option(_PREPARING, "N", "That the reduction leaves.")
    ] = None,
    products: Annotated[
        bool, _option(_PREPARING, "", "Add products of features.", "--products")
    ] = False,
    decoding: Annotated[
        str | None, _option(_PREPARING, "hmm", "Also decode words of test glyphs.")
    ] = None,
    word_list: Annotated[Path | None, _option(_PREPARING, "FILE", "The words for that.")] = None,
    clustering: Annotated[
        list[str] | None, _option(_CLUSTERING, "A,B", "Such as k-means,ward.")
    ] = None,
    clusters: Annotated[list[str] | None, _option(_CLUSTERING, "K,L", "Counts to compare.")] = None,
    height: Annotated[float | None, _option(_CLUSTERING, "H", "Cut a hierarchy there.")] = None,
    distance: Annotated[str | None, _option(_CLUSTERING, "NAME", "Such as manhattan.")] = None,
    minkowski_power: Annotated[float | None, _option(_CLUSTERING, "P", "3.")] = None,
    fuzziness: Annotated[float | None, _option(_CLUSTERING, "M", "1.25.")] = None,
) -> None:
    """Train and score classifiers on a labelled set of glyphs, or cluster it."""
    flags = locals().copy()
    from patrec_dask.settings import Experiment, from_flags

    for name in (
        "size",
        "slant",
        "strokes",
        "selection",
        "scaling",
        "reduction",
        "decoding",
        "distance",
    ):
        flags[name] = flags[name] and flags[name].lower()
    flags |= {
        "features": [names_in(own) for own in features or ()],
        "classifiers": classifier and names_in(*classifier),
        "merge": [[name.strip() for name in group.split(",")] for group in merge or ()],
        "clustering": clustering and names_in(*clustering),
        "clusters": clusters and names_in(*clusters),
    }
    experiment = from_flags(Experiment, **{name: flags[name] for name in Experiment.model_fields})

    from patrec_dask.report.experiment import experiment_report, experiment_text
    from patrec_dask.report.rendering import write_report
    from patrec_dask.stages.evaluate import evaluate

    found = evaluate(train, test, experiment, save)
    typer.echo(found.model_dump_json(indent=1) if as_json else experiment_text(found))
    if report:
        write_report(report, experiment_report(train, found))
