"""Transcriptions as text, ALTO or PAGE, and the pages that they belong to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from lxml import etree

from patrec_dask.errors import UsageError

LARGEST = 200 * 2**20  # bytes of one transcription
_ENDING = re.compile(r"(\.(gt|truth|alto|page))?\.(txt|xml)$")
_PAGE_NUMBER = re.compile(r"(.+)[._-](\d+)")


class Transcription(NamedTuple):
    file: str  # the scan's path in the archive
    pages: list[int]
    text: str


def match_transcriptions(
    folder: Path, pages: Iterable[tuple[str, int]]
) -> tuple[list[Transcription], list[str]]:
    """The transcriptions in a folder that belong to these pages, and the names of the others.

    `a/b.tif` goes with `b.txt`, `b.gt.txt`, `b.tif.txt`, `b.xml`, `b.alto.xml` and the like; page 7
    of it with `b.0007.xml`. Where a page has both, text is taken before XML.
    """
    if not folder.exists():
        raise UsageError(f"{folder} does not exist; check the name.")
    numbers: dict[str, list[int]] = defaultdict(list)
    for scan, page in pages:
        numbers[scan].append(page)
    named = _files_by_name(numbers)
    found: dict[tuple[str, int], Transcription] = {}
    strays = []
    for path, name in _transcription_files(folder):
        file, number = _owner(name, named, path)
        own = [n for n in sorted(numbers[file]) if number in (None, n)] if file else []
        if not file or not own:
            strays.append(str(path))
        elif (
            not any((file, n) in found for n in own)
            and (text := read_transcription(path)) is not None
        ):
            parts = (
                text.removesuffix("\f").split("\f")
                if text.count("\f") >= len(own)
                else text.split("\f")
            )
            for n, part in zip(
                own, parts if len(parts) == len(own) else [text] * len(own), strict=True
            ):
                found[file, n] = Transcription(file, [n] if len(parts) == len(own) else own, part)
    if not found:
        raise UsageError(
            f"No transcription in {folder} is named like a scan of the archive; "
            "for page.tif, name it page.txt, page.gt.txt or page.xml."
        )
    order = ((file, number) for file in numbers for number in sorted(numbers[file]))
    return [found[key] for key in order if key in found and found[key].pages[0] == key[1]], strays


def read_transcription(path: Path) -> str | None:
    """None for XML that is neither ALTO nor PAGE."""
    try:
        if path.stat().st_size > LARGEST:
            raise UsageError(
                f"{path} is past the limit of {LARGEST >> 20} MB for a transcription; split it."
            )
        if path.suffix.lower() == ".txt":
            text = path.read_text("utf-8-sig")
            if "\0" in text:
                raise UnicodeError
            return unicodedata.normalize("NFC", text)
        root = etree.fromstring(
            path.read_bytes().lstrip(), etree.XMLParser(resolve_entities=False, no_network=True)
        )
    except OSError as error:
        raise UsageError(
            f"{path} cannot be opened ({error.strerror}); get the right to read it."
        ) from error
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except etree.XMLSyntaxError as error:
        raise UsageError(
            f"{path} is not well-formed XML ({error.msg}); export it again."
        ) from error
    read = {"alto": _alto_pages, "pcgts": _page_xml_pages}.get(etree.QName(root).localname.lower())
    return unicodedata.normalize("NFC", "\f".join(read(root))) if read else None


def _alto_pages(root: Any) -> Iterator[str]:
    def text_of(line: Any) -> str:
        words = " ".join(word.get("CONTENT", "") for word in line.iter("{*}String"))
        return words + "-" * (line.find("{*}HYP") is not None and not words.endswith("-"))

    order = [reference.get("REF") for reference in root.iter("{*}ElementRef")]
    for page in root.iter("{*}Page"):
        blocks = _in_order(page.iter("{*}TextBlock"), "ID", order)
        yield "\n".join(text_of(line) for block in blocks for line in block.iter("{*}TextLine"))


def _page_xml_pages(root: Any) -> Iterator[str]:
    def text_of(element: Any, part: str, separator: str) -> str:
        parts = separator.join(
            text_of(child, "Word", " ") for child in element.findall(f"{{*}}{part}")
        )
        own = element.findtext("{*}TextEquiv/{*}Unicode") or ""
        return (parts if parts.strip() else own) if part == "TextLine" else own or parts

    references = sorted(
        root.iter("{*}RegionRefIndexed"),
        key=lambda reference: (reference.getparent().sourceline, int(reference.get("index", 0))),
    )
    regions = _in_order(
        root.iter("{*}TextRegion", "{*}TableCell"), "id", [r.get("regionRef") for r in references]
    )
    yield "\n".join(text_of(region, "TextLine", "\n") for region in regions)


def _in_order(elements: Iterable[Any], key: str, order: list[str]) -> list[Any]:
    places = {name: place for place, name in enumerate(order)}
    return sorted(elements, key=lambda element: places.get(element.get(key), len(places)))


def _transcription_files(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each with its path from the folder, less its ending. Text comes first."""
    paths = [folder] if folder.is_file() else sorted(folder.rglob("*"))
    for path in sorted(
        paths, key=lambda path: (path.suffix.lower() != ".txt", ".gt." not in path.name)
    ):
        name = _folded(path.name if path == folder else path.relative_to(folder).as_posix())
        if _ENDING.search(name) and path.is_file() and not path.name.startswith("."):
            yield path, _ENDING.sub("", name)


def _files_by_name(files: Iterable[str]) -> dict[str, set[str]]:
    """Each scan goes by its path with or without its suffix, from any of its folders down."""
    named: dict[str, set[str]] = defaultdict(set)
    for file in files:
        path = PurePosixPath(_folded(file))
        for form in (path, path.with_suffix("")):
            named[f"/{form}"].add(file)
            for start in range(len(form.parts)):
                named["/".join(form.parts[start:])].add(file)
    return named


def _owner(name: str, named: dict[str, set[str]], path: Path) -> tuple[str | None, int | None]:
    numbered = _PAGE_NUMBER.fullmatch(name)
    for stem, number in ((name, None), *([(numbered[1], int(numbered[2]))] if numbered else [])):
        parts = stem.split("/")
        for key in (f"/{stem}", *("/".join(parts[start:]) for start in range(len(parts)))):
            if len(files := sorted(named.get(key, ()))) > 1:
                raise UsageError(
                    f"{path} could belong to {files[0]} or to {files[1]}; name it with the scan's "
                    f"folders and suffix, as {files[0]}{path.suffix}."
                )
            if files:
                return files[0], number
    return None, None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
