"""Pages of made-up words in scripts that the reader has never seen, worn like scans."""

from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from patrec_dask.reader.training.wear import wear

# From the commonest letter to the rarest, roughly.
ALPHABETS = {
    "cyrillic": "оеаинтсрвлкмдпуяыьгзбчйхжшюцщэфъ",
    "armenian": "անրեոիւմկտյսվթհլցդքգպբղծչշռզխժջձփէըօճֆ",
    "hebrew": "יוהלארתבמשנעםדקחכןפסגצטזךףץ",
}
FONTS = {"cyrillic": "DejaVuSerif.ttf", "armenian": "DejaVuSerif.ttf", "hebrew": "DejaVuSans.ttf"}
WIDTH, MARGIN, SIZE = 1500, 110, 42


def render(script: str, folder: Path, pages: int, lines: int = 26, seed: int = 0) -> Path:
    """Each page gets NAME.gt.txt in reading order, and in `seen/` as it runs from the left."""
    random, letters = Random(seed), ALPHABETS[script]
    font = ImageFont.truetype(FONTS[script], SIZE, layout_engine=ImageFont.Layout.BASIC)
    direction = -1 if script == "hebrew" else 1

    def word() -> str:
        text = "".join(
            random.choices(
                letters, [1 / (n + 5) for n in range(len(letters))], k=random.randint(2, 9)
            )
        )
        return (text.capitalize() if random.random() < 0.06 else text) + random.choices(
            ("", ",", "."), (17, 2, 1)
        )[0]

    (folder / "seen").mkdir(parents=True, exist_ok=True)
    for number in range(pages):
        page, texts = Image.new("L", (WIDTH, 2 * MARGIN + 60 * lines)), []
        for row in range(lines):
            text = word()
            while font.getlength(longer := f"{text} {word()}") < WIDTH - 2 * MARGIN:
                text = longer
            x = MARGIN if direction > 0 else WIDTH - MARGIN - font.getlength(text)
            ImageDraw.Draw(page).text((x, MARGIN + 60 * row), text[::direction], 255, font)
            texts.append(text)
        askew = page.rotate(random.uniform(-1, 1), Image.Resampling.BICUBIC)
        ink = wear(np.asarray(askew, np.float32) / 255, random, severity=0.6)
        name = f"{script}-{seed}{number:02}"
        Image.fromarray((240 - 220 * ink).astype(np.uint8)).save(
            folder / f"{name}.png", compress_level=1
        )
        (folder / f"{name}.gt.txt").write_text("".join(f"{text}\n" for text in texts))
        (folder / "seen" / f"{name}.gt.txt").write_text(
            "".join(f"{text[::direction]}\n" for text in texts)
        )
    return folder
