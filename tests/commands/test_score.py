import pytest

from tests.pages import TRANSCRIPTIONS


@pytest.mark.parametrize("form", ["txt", "alto", "page"])
def test_results_score_perfectly_against_themselves(patrec, sample, form):
    said = patrec("score", sample.out, "--truth", sample.out / form).stdout
    assert "(CER 0.00%), word accuracy 100.00%" in said
    assert said.count("annual-report.pdf") == 3


def test_errors_and_confusions_are_counted(patrec, sample, tmp_path):
    (tmp_path / "Gazette.GT.txt").write_bytes(
        ("\ufeff" + sample.text("gazette.tif").replace("z", "q").replace("\n", "\r\n")).encode()
    )
    (tmp_path / "stray.txt").write_text("of no page")
    result = patrec("score", sample.out, "--truth", tmp_path)
    assert f"{sample.text('gazette.tif').count('z')}  'q' → 'z'" in result.stdout
    assert "stray.txt" in result.stderr


def test_a_long_document_may_have_one_unparted_transcription(patrec, sample, tmp_path):
    (tmp_path / "annual-report.txt").write_text(
        (TRANSCRIPTIONS / "harbour" / "annual-report.pdf.txt").read_text().replace("\f", "")
    )
    assert " 1-3 " in patrec("score", sample.out, "--truth", tmp_path).stdout


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("other.txt", b"x", "is named like a scan"),
        ("jardin.txt", b"d\xe8s", "not UTF-8"),
        ("jardin.xml", b"<alto>", "not well-formed"),
    ],
)
def test_unusable_transcriptions_are_explained(patrec, sample, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    result = patrec("score", sample.out, "--truth", tmp_path)
    assert result.status == 2
    assert message in result.stderr
