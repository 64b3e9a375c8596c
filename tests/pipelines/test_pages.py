"""What is a page's text, what is its boilerplate, and that nothing else becomes of what it shows."""

import json
from html import escape

import pytest

from archives import page, warc
from pages import MENU, PAGES, PROSE, links
from reading import outcomes, read


def captured(html):
    return warc([("https://example.org/", "200 OK", {"Content-Type": "text/html"}, html.encode())])


WRAPPERS = {"a.html": str, "a.warc": captured, "a.jsonl": lambda html: json.dumps({"text": html})}


@pytest.mark.parametrize("name", WRAPPERS)
@pytest.mark.parametrize("make", PAGES)
def test_a_block_is_judged_by_its_text_and_its_links(make, name):
    body, text, boilerplate = PAGES[make]
    (record,) = read(name, WRAPPERS[name](page(body)))
    cut = "\n".join(each.text for each in record.cuts if each.kind == "boilerplate")
    assert [passage for passage in text if passage not in record.text] == []
    assert [passage for passage in boilerplate if passage in record.text or passage not in cut] == []


def test_a_cut_has_its_place_and_hidden_text_is_only_counted():
    body = f"""<p>{PROSE[0]}</p>{links(MENU[:2])}<p>ཀ་<span style="display: NONE">གསང་བ<script>a</script></span>ཁ།
        <p style="visibility:hidden">གསང<p hidden=until-found><ruby>ག<rt>ga</rt></ruby>"""
    (record,) = read("a.html", page(body))
    assert record.text == f"{PROSE[0]}\n\nཀ་ཁ།\n\nག"
    assert [(cut.kind, record.text[cut.start :], cut.text and cut.text.split()) for cut in record.cuts] == [
        ("boilerplate", "ཀ་ཁ།\n\nག", MENU[:2]),
        ("hidden", "ཁ།\n\nག", None),
        ("hidden", "ག", None),
        ("boilerplate", "", ["ga"]),
    ]
    assert [cut.count for cut in record.cuts if cut.kind == "hidden"] == [5, 3]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (escape("<p>ཀ་ཁ།</p><p>&nbsp;ག་ང་།</p>"), "ཀ་ཁ།\n\nག་ང་།"),
        (escape(escape("ཀ་ཁ།<br/>ག་ང་།")), "ཀ་ཁ།\nག་ང་།"),
        (escape("<ཀ་ཁ> <Lhasa>"), "<ཀ་ཁ> <Lhasa>"),
        ("<p>ཀ <b ཁ་ག> ང</p>", "ཀ <b ཁ་ག> ང"),
        ('<p>ཀ<span style="display:none">ཁ</span></p><nav><a href="/">ག</a></nav>', "ཀ\n\nག"),
    ],
)
def test_markup_in_a_field_goes_even_if_it_is_escaped(text, wanted):
    assert outcomes("a.jsonl", json.dumps({"text": text})) == [wanted]


def test_the_broken_syllable_of_a_truncated_page_is_recorded():
    content = captured("<p>བོད་ཀྱི་སྐ<nav>ཀ").replace(b"Type: response", b"Type: response\r\nWARC-Truncated: length")
    (record,) = read("a.warc", content)
    assert (record.text, [(cut.start, cut.text.strip()) for cut in record.cuts]) == ("བོད་ཀྱི་", [(8, "སྐ"), (8, "ཀ")])


ARTICLE = "".join(f"<p>{each}</p>" for each in PROSE)
LINKED = '<a href="/a">སྲོང་བཙན་སྒམ་པོ</a>'


@pytest.mark.parametrize(
    "body",
    [
        f'<h1>ཁ་བྱང་།</h1><div id="js_content" style="visibility: hidden">{ARTICLE * 3}{LINKED}ས།</div>',
        f'<p>Loading</p><div id="wrapper" style="display: none">{ARTICLE * 3}{LINKED}ས།</div>',
        f'{ARTICLE}<p style="visibility: hidden; animation-name: none">སྲོང་བཙན་སྒམ་པོ།</p>',
        f'{ARTICLE}<div style="visibility: hidden"><p style="visibility: visible">སྲོང་བཙན་སྒམ་པོ།</p></div>',
        f'{ARTICLE}<div style="font-size: 0"><p style="font-size: 9pt">སྲོང་བཙན་སྒམ་པོ།</p></div>',
        f'{ARTICLE}<p>{LINKED}ས་<a href="/b">གཙུག་ལག་ཁང</a>་བཞེངས།</p>',
        f"{ARTICLE}<table><tr><th>{LINKED}<td>617–650 CE</table>",
        f'<main>{ARTICLE}<ol><li><a href="#back">↑</a> {LINKED}</ol></main>',
        f"<article>{ARTICLE}<figure><figcaption>སྲོང་བཙན་སྒམ་པོ། © 2020</figcaption></figure></article>",
        f"<article>{ARTICLE}<aside>སྲོང་བཙན་སྒམ་པོ། king</aside></article>",
        f"<textarea readonly>{' '.join(PROSE) * 2}\nསྲོང་བཙན་སྒམ་པོ།</textarea>",
        f'<style>@media print {{ .a {{ display: none }} }}</style>{ARTICLE}<p class="a">སྲོང་བཙན་སྒམ་པོ།',
        f'<style>.a {{ display: none }} .a.on {{ display: block }}</style>{ARTICLE}<p class="a on">སྲོང་བཙན་སྒམ་པོ།',
        f'<style>.a {{ display: none }}</style><script>tabs()</script>{ARTICLE}<p class="a">སྲོང་བཙན་སྒམ་པོ།',
        f'{ARTICLE * 2}<footer><p>{PROSE[0]} སྲོང་བཙན་སྒམ་པོ། <a href="#back">↩</a></footer>',
    ],
    ids=range(15),
)
def test_what_a_reader_sees_in_an_article_is_text(body):
    assert "སྲོང་བཙན་སྒམ་པོ" in outcomes("a.html", page(body))[0]


@pytest.mark.parametrize(
    "secret",
    [
        '<font style="font-size:0px;color:#fff">གསང</font>',
        '<style>/* keys */ h1 { margin: 0 } .b, p.a { display : none; }</style><p class="c a">གསང</p>',
    ],
)
def test_text_that_a_style_hides_is_only_counted(secret):
    (record,) = read("a.html", page(ARTICLE + secret))
    assert ("གསང" in record.text, [(cut.kind, cut.count) for cut in record.cuts]) == (False, [("hidden", 3)])
