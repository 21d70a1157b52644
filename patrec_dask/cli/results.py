"""Commands that use the results of a run."""

import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from patrec_dask.cli.options import Out, count, unmatched


def search(
    out: Out,
    words: Annotated[list[str], typer.Argument(help='All must be on the page. Quote a "phrase".')],
    limit: Annotated[int, typer.Option(min=1, help="The most pages to show.")] = 20,
) -> None:
    """Find the pages that hold some words, whatever their case and accents."""
    from patrec_dask.archive.locations import printable
    from patrec_dask.search import index
    from patrec_dask.store.out import Out

    # The shell takes the quotation marks off a phrase, and leaves it as one argument.
    query = " ".join(f'"{word}"' if " " in word and '"' not in word else word for word in words)
    found, hits = index.search(Out.existing(out), query, limit)
    for file, page, *parts in hits:
        before, match, after = map(printable, parts)
        passage = f"{before} {typer.style(match, bold=True, fg='yellow')} {after}".strip()
        typer.echo(f"{typer.style(file, fg='cyan')}\tpage {page}\t{passage}")
    shown = f"; the best {len(hits)} are shown (see --limit)" * (found > len(hits))
    typer.echo(f"Found on {count(found, 'page')}{shown}.", err=True)


def glyphs(out: Out) -> None:
    """Print every glyph as CSV, in reading order, with its box, cluster and text."""
    from patrec_dask.export.tables import GLYPH_COLUMNS, glyph_rows, write_table
    from patrec_dask.store.published import Published

    write_table(
        sys.stdout, GLYPH_COLUMNS, chain.from_iterable(map(glyph_rows, Published(out).pages()))
    )


def score(
    out: Out,
    truth: Annotated[
        Path,
        typer.Option(
            metavar="FOLDER", help="Transcriptions as text, ALTO or PAGE, named like the scans."
        ),
    ],
    exact: Annotated[
        bool,
        typer.Option(
            "--exact", help="Count differences of quotation marks, dashes and long s too."
        ),
    ] = False,
) -> None:
    """Measure the text against transcriptions."""
    from patrec_dask.archive.locations import printable
    from patrec_dask.archive.transcriptions import match_transcriptions
    from patrec_dask.store.published import Published
    from patrec_dask.workbench.accuracy import Accuracy

    published = Published(out)
    pages = {page.entry.key: page for page in published.catalogue.pages}
    failed = [
        (file, number) for file, number, *_ in published.out.note("failures").get("pages", [])
    ]
    matched, strays = match_transcriptions(truth, [*pages, *failed])
    total, width = Accuracy(), max(len(printable(t.file)) for t in matched)
    typer.echo(f"{'File':<{width}}  {'Page':>7}  {'Characters':>10}  {'CER':>7}  {'WER':>7}")
    for file, numbers, text in matched:
        read = "\n".join(
            published.results.text(pages[file, n]) for n in numbers if (file, n) in pages
        )
        total += (own := Accuracy.of(text, read, exact))
        span = f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else numbers[0]
        typer.echo(
            f"{printable(file):<{width}}  {span:>7}  {own.characters:>10,}  "
            f"{own.character_error_rate:>7.2%}  {own.word_error_rate:>7.2%}"
        )
    if total.confusions:
        typer.echo("\nCommonest confusions (transcription → read):")
    for (wanted, found), times in total.confusions.most_common(15):
        typer.echo(f"{times:>7,}  {wanted!r} → {found!r}")
    cer, wer = total.character_error_rate, total.word_error_rate
    typer.secho(
        f"\nCharacter accuracy {1 - cer:.2%} (CER {cer:.2%}), word accuracy {1 - wer:.2%} "
        f"(WER {wer:.2%}), over {count(total.characters, 'character')}.",
        bold=True,
    )
    if strays:
        typer.echo(
            unmatched(strays),
            err=True,
        )
