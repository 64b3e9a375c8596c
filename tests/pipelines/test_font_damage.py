"""Text that a font has garbled is rejected with its cause, and sound text that looks a little like it is not."""

import re

import pytest

from book_files import pdf
from cleaned import cleaned
from reading import read
from samples import NEWS, TALE

TEXT = " ".join([TALE, *NEWS])
STACK = "([ཀ-ཬ])([\u0f90-\u0fbc]+)"


def without_letters(text, lines=range(99)):
    printed = re.findall(".{1,90}་", text)
    return "\n".join(re.sub("[^།]", " ", line) if at in lines else line for at, line in enumerate(printed))


@pytest.mark.parametrize(
    ("garbled", "cause"),
    [
        (re.sub(STACK, "ȡ", TEXT), "font converter"),
        (TEXT.replace("ི", "ྱི"), "stray letter"),
        (TALE[:300].replace("ེ", "ྲེ").replace("ི", "ྱི"), "stray letter"),
        (TEXT + TEXT.replace("ོ", "ློ"), "stray letter"),
        (re.sub(f"{STACK}(?=[ིེོུ])", r"\1", TEXT), "wrong stack"),
        (re.sub(f"{STACK}([ིེོུ])", r"\1\2\3\3", TEXT), "wrong stack"),
        (without_letters(TEXT), "rows of shads"),
        (without_letters(TEXT, range(5, 15)), "rows of shads"),
        (without_letters(TEXT, range(9)).replace("\n", " "), "rows of shads"),
        (re.sub("([ིེོུ])([ཀ-ཨ])", r"\2\1", TEXT), "out of order"),
        (re.sub("([ཀ-ཨ][ིེོུ])", r"\1\1", TEXT), "out of order"),
        (TEXT.replace("་", ""), "out of order"),
    ],
    ids=range(12),
)
def test_garbled_text_is_rejected_with_its_cause_and_its_cure(garbled, cause):
    row = cleaned(garbled)
    assert (row.get("reason"), cause in row["detail"], "OCR" in row["detail"]) == ("font_damage", True, True)
    assert cleaned(garbled, max_impossible_share=1).get("reason") != "font_damage"


def test_a_pdf_with_a_wrong_map_is_rejected():
    lines = re.findall(".{1,90}་", TALE.replace("ི", "ྱི"))[:20]
    (record,) = read("a.pdf", pdf([[(750 - 20 * at, line, 12) for at, line in enumerate(lines)]]))
    assert cleaned(record.text)["reason"] == "font_damage"


@pytest.mark.parametrize(
    "text",
    [
        "ཨོཾ་བཛྲ་སཏྭ་ཧཱུྃ། ཨོཾ་ཧྲཱིཿ་ཥྚྲཱི་ཝི་ཀྲྀ་ཏཱ་ན་ན་ཧཱུྃ་ཕཊ། ཧྐྵྨྱ་སྭཱ་ཧཱ། ས་ཏྱེ་ན། ཅྪི་ནྡ། བཛྲེ་ཤྲི་ཡེ། " * 3,
        "ང་ལ་ཡོའོ་༿ཡོད་༾རེད། ཁོ་ཡའི་༿ཡང་༾འགྲོ་གི་རེད། " * 4,
        "པ་ཀི་སི་ཐན་དུ་ཞི་ཅིན་ཕིན་དང་ཁེད་རི་གཉིས་ཕེབས་སོང་། " * 9,
        "ཆོས་བསྟན་ཏ།ོ །ཡུལ་དུ་སོང་ང།ོ །" * 5,
        "མདོ་རྫོགས་སོ" + "།། " * 14,
        TEXT + " ཞྱིག་པའྱི།",
        "ཅྱང་ཙེ་མིན་དང་ཞྱི་ཅྱིན་ཕིང་གཉིས་ཆྱུང་ཆྱིང་དང་ཅྱི་ལིན་དུ་ཕེབས་སོང་།",
        "དབྱངས་བཞི་ནི། ི ུ ེ ོ ཡིན། ◌ི ◌ུ ◌ེ ◌ོ ཞེས་ཀྱང་འབྲི།",
        f"{NEWS[0]}\n{'། ' * 15}\n{NEWS[1]}",
        "ཡེ་དྷརྨཱ་ཧེཏུ་པྲབྷཝཱ་ཧེཏུཾ་ཏེཥཱཾ་ཏཐཱགཏོ་ཧྱཝདཏ། ཏེཥཱཾ་ཙ་ཡོ་ནིརོདྷ་ཨེཝཾ་ཝཱདཱི་མཧཱཤྲམཎཿ ནམོ་གུརུ་མཉྫུ་ཡེ། " * 3,
        "ཤཱཀྱ་ཐུབ་པ་དང་Śāntideva དང་Ārya དང་Āryadeva དང་Śākya སོགས་ཡིན།",
    ],
    ids=range(11),
)
def test_sound_text_is_kept(text):
    assert "reason" not in cleaned(text)
