"""`patrec labels`: bring labels in, and take them out."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from patrec_dask.cli.options import Out, count, unmatched

app = typer.Typer(help="Import or export labels.", no_args_is_help=True)


@app.command("import")
def import_labels(
    out: Out,
    file: Annotated[
        Path,
        typer.Argument(
            help="A CSV of cluster,label or of file,page,kind; a backup; or transcriptions."
        ),
    ],
) -> None:
    """Add labels. The next `patrec run` learns from them."""
    from patrec_dask.store.labels import Labels, add_labels
    from patrec_dask.store.out import Out
    from patrec_dask.store.published import Published
    from patrec_dask.teaching import tables
    from patrec_dask.teaching.kinds import kind_labels
    from patrec_dask.teaching.naming import Classroom
    from patrec_dask.teaching.transcriptions import transcription_labels

    folder = Out(out)
    folder.refuse_if_foreign()
    labels = Labels.load(folder)
    if file.is_dir() or file.name.lower().endswith((".xml", ".gt.txt")):
        new, pages, unused = transcription_labels(Published(out), file, labels)
        lines = sum(label.kind == "line" for label in new)
        glyphs = sum(len(label.places) for label in new) - lines
        added = f"{count(glyphs, 'glyph')} and {count(lines, 'line')} from {count(pages, 'page')}"
        if unused:
            typer.echo(
                unmatched(unused),
                err=True,
            )
    elif tables.is_backup(rows := tables.read_rows(file)):
        new = tables.restored_labels(rows, labels)
        added = count(len(new), "label")
    elif not tables.names_clusters(rows):
        new = kind_labels(rows, Published(out), labels)
        added = count(len(new), "new kind name")
    else:
        new = tables.cluster_labels(rows, Classroom(Published(out).generation), labels)
        added = count(len(new), "new name")
    add_labels(folder, new)
    typer.echo(f"Imported {added}." + " The next `patrec run` will use them." * bool(new))


@app.command("export")
def export_labels(out: Out) -> None:
    """Print every label as CSV: a full backup, which `import` restores."""
    from patrec_dask.export.tables import write_table
    from patrec_dask.store.labels import Labels
    from patrec_dask.store.out import Out
    from patrec_dask.teaching.tables import BACKUP_COLUMNS, backup_rows

    labels = Labels.load(Out(out))
    if not labels.history:
        Out.existing(out)
    write_table(sys.stdout, BACKUP_COLUMNS, backup_rows(labels))
