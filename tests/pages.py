"""Model-written pages of the common makes. Each gives its body, the passages that are its text, and its boilerplate."""

TITLE = "གྲོང་ཚོའི་དཔེ་མཛོད་ཁང་།"
PROSE = [
    "ཟླ་བ་སྔོན་མར་ང་ཚོའི་གྲོང་ཚོར་དཔེ་མཛོད་ཁང་གསར་པ་ཞིག་སྒོ་ཕྱེས་སོང་། དེར་དེབ་སྟོང་ཕྲག་གཉིས་ལྷག་ཡོད་རེད།",
    "ཉིན་རེའི་ཕྱི་དྲོར་ཕྲུ་གུ་མང་པོ་ཡོང་ནས་སྒྲུང་དེབ་ཀློག་གི་འདུག རྒན་རྒོན་ཚོས་ཚགས་པར་ལ་ལྟ་གི་འདུག",
    "དོ་དམ་པས་ལོ་རྗེས་མར་ཁང་མིག་གཅིག་སྣོན་རྒྱུ་ཡིན་ཞེས་བཤད།",
]
REPLIES = ["ཧ་ཅང་ཡག་པོ་འདུག", "ང་ཚོའི་ཡུལ་དུའང་འདི་འདྲ་ཞིག་ཡོད་ན་བསམ་གྱི་འདུག", "ཐུགས་རྗེ་ཆེ།"]
VERSE = ["རི་མཐོའི་རྩེ་ལ་གངས་དཀར།", "ཐང་ཆེན་དཀྱིལ་ལ་མཚོ་སྔོན།", "ལུང་པའི་ཕུ་ལ་སྦྲ་ནག", "སེམས་པའི་ནང་ལ་ཕ་ཡུལ།"]
TITLES = [
    "རྩི་ཤིང་གི་མིང་དང་ནུས་པ་གསལ་བའི་མེ་ལོང་།",
    "འབྲོག་པའི་གཏམ་དཔེ་ཕྱོགས་བསྒྲིགས་སྟོད་ཆ།",
    "བྱིས་པའི་གླུ་གཞས་བརྒྱ་དང་བརྒྱད་པ།",
    "ལམ་ཡིག",
]
MENU = ["མདུན་ངོས།", "གསར་འགྱུར།", "རིག་གནས།", "འབྲེལ་གཏུག"]
RELATED = ["ཞིང་པ་ཚོས་སྟོན་བསྡུ་འགོ་བཙུགས་པ།", "རྫོང་གི་ལུས་རྩལ་འགྲན་ཚོགས་མཇུག་བསྒྲིལ་བ།"]
NOTICE = "© 2021 པར་དབང་ཡོངས་རྫོགས་དྲ་ཚིགས་འདིར་དབང་།"


def each(form, texts):
    return "".join(form.format(text, at=at) + "\n" for at, text in enumerate(texts))


def links(texts):
    return "<ul>" + each('<li><a href="/{at}">{}</a></li>', texts) + "</ul>"


_PARAGRAPHS = each("<p>{}</p>", PROSE)
_WIDGET = '<div class="elementor-element elementor-widget"><div class="elementor-widget-container">{}</div></div>'
_COMMENT = '<li class="comment"><div class=comment-meta><a href=/u>ཚེ་རིང་།</a></div><div class=comment-body>{}</div>'
_POST = '<div class=post><div class=postbody>{}</div><div><a href="/q">ལན་སློག</a> <a href="#top">Top</a></div></div>'

PAGES = {
    "wordpress": (
        f"""<header><nav>{links(MENU)}</nav></header><div class="site has-sidebar"><main>
        <article class="post category-social tag-share"><h1><a href="/self">{TITLE}</a></h1>{_PARAGRAPHS}</article>
        <div class="related-posts">{links(RELATED)}</div></main></div><footer><p>{NOTICE}</p></footer>""",
        [TITLE, *PROSE],
        [*MENU, *RELATED, NOTICE],
    ),
    "elementor": (
        _WIDGET.format(links(MENU))
        + each(_WIDGET, [f"<h3>{TITLE}</h3>", *(f"<p>{text}</p>" for text in PROSE), f"<p>{NOTICE}</p>"]),
        [TITLE, *PROSE],
        [*MENU, NOTICE],
    ),
    "forum": (
        f'<div id="top">{links(MENU)}</div><h2><a href="/t">{TITLE}</a></h2>{each(_POST, [PROSE[0], *REPLIES])}',
        [TITLE, PROSE[0], *REPLIES],
        [*MENU, "ལན་སློག"],
    ),
    "tables": (
        f"""<table><tr><td>{each('<a href="/{at}">{}</a><br>', MENU)}</td>
        <td><font size=5>{TITLE}</font><br><br>{"<br><br>".join(PROSE)}</td>
        <td>{each('<a href="/{at}">{}</a> 2021-04-09<br>', RELATED)}</td></tr>
        <tr><td colspan=3>{NOTICE}</td></tr></table>""",
        [TITLE, *PROSE],
        [*MENU, *RELATED, NOTICE],
    ),
    "comments": (
        f"""<div class="menu">{links(MENU)}</div><article><h1>{TITLE}</h1>{_PARAGRAPHS}</article>
        <div id="comments"><ol class="comment-list">{each(_COMMENT, REPLIES)}</ol>
        <form><label>ཁྱེད་ཀྱི་མིང་།</label><input name=a><button>སྐུར་བ།</button></form></div>""",
        [TITLE, *PROSE, *REPLIES],
        [*MENU, "ཁྱེད་ཀྱི་མིང་།", "སྐུར་བ།"],
    ),
    "verse": (
        f"<nav>{links(MENU)}</nav><h1>{TITLE}</h1>{each('<p class=social-widget>{}</p>', VERSE)}<p>{NOTICE}</p>",
        [TITLE, *VERSE],
        [*MENU, NOTICE],
    ),
    "titles": (
        f'<div>{links(MENU)}</div><h1>{TITLE}</h1><ol class="menu">{each("<li>{}</li>", TITLES)}</ol>',
        [TITLE, *TITLES],
        MENU,
    ),
    "linked titles": (f"<div>{links(MENU)}</div><h1>{TITLE}</h1>{links(TITLES)}", [TITLE, *TITLES], MENU),
    "a catalogue": (
        f"<div>{links(MENU)}</div><main><p>{PROSE[0]}</p>{links(TITLES)}</main><div>{links(RELATED)}</div>",
        [PROSE[0], *TITLES],
        [*MENU, *RELATED],
    ),
    "a sentence among menus": (
        f"<div>{links(MENU * 9)}<p>{REPLIES[0]}</p>{links(RELATED * 5)}</div><p>{PROSE[0]}</p>",
        [REPLIES[0], PROSE[0]],
        [*MENU, *RELATED],
    ),
    "a wiki": (
        f"""<div role=navigation>{links(MENU)}</div>{_PARAGRAPHS}
        <p><a href=/1>དཔེ་མཛོད་ཁང</a>་ནི་<a href=/2>དཔེ་དེབ་ཉར་ཚགས</a>་<a href=/3>བྱེད་སའི་ཁང་པ</a>་རེད།</p>""",
        [*PROSE, "དཔེ་མཛོད་ཁང་ནི་དཔེ་དེབ་ཉར་ཚགས་བྱེད་སའི་ཁང་པ་རེད།"],
        MENU,
    ),
    "a blog": (
        f"""{links(MENU)}<div class="widget Blog"><div><h3><a href=/p>{TITLE}</a></h3></div>{"<br>".join(PROSE)}
        <p>འདིར་ copyright ཞེས་པའི་དོན་ནི་པར་དབང་ཡིན།</p></div><section><footer>{REPLIES[1]}</footer></section>
        <footer>པར་དབང་ཡོངས་རྫོགས་དྲ་ཚིགས་འདི་ལ་ཡོད།</footer>""",
        [TITLE, *PROSE, "ཞེས་པའི་དོན་ནི་པར་དབང་ཡིན།", REPLIES[1]],
        [*MENU, "དྲ་ཚིགས་འདི་ལ་ཡོད།"],
    ),
    "tags left open": (
        f"<form><nav>{links(MENU)}<h1>{TITLE}</h1><p>{PROSE[2]}<div><a href=/x>{PROSE[0]} {PROSE[1]} {PROSE[0]}</div>",
        [TITLE, *PROSE],
        MENU,
    ),
    "without scripts": (
        f"<noscript>Turn JavaScript on.</noscript><noscript><h1>{TITLE}</h1>{_PARAGRAPHS}</noscript>{links(MENU)}",
        [TITLE, *PROSE],
        [*MENU, "Turn JavaScript on."],
    ),
}
