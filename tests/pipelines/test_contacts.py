"""What is masked, and what only looks like it. The samples are model-written, and the contacts made up."""

import json

import pytest

from builds import run_build
from cleaned import cleaned
from samples import NEWS, write_jsonl

# What is in braces must go.
CONTACTS = """
{a.b+c@example.org} | {someone@ example.com} | {someone @ example.com} | {someone[at]example.com} | {12345678@qq.com}
{someone (at) example (dot) com} | {someone at example dot org} | {someone＠example．com} | {someone#163.com}
{someone@example。com} | mailto:{some_one@example.co.uk} | {someone%40example.com} | {someone@gmail}
{pema༡༢@example.org}
{+86 891 632 1234} | {+༩༡-༩༨༡༦༠-༡༢༣༤༥} | {+977-1-4000017} | {(+91) 98000 00011} | {+1 (201) 555-0118} | {+975 17000018}
{0086-891-6321234} | {+41 (0)44 000 00 12} | {+86.8916321234} | {+８６ １３８００００００１２} | {+ 91 9800000011}
{0891-6321234} | {༠༨༩༡-༦༣༢༡༢༣༤} | {(0891)6321234} | {（0891） 632 1234} | {08916321234} | {400-810-0012} | {01-4000017}
{13912345678} | {༡༣༩༡༢༣༤༥༦༧༨} | {139 1234 5678} | {138-00000003} | {138.0000.0001} | 微信{13800000020} | ({13800000020})
{9800000011},{9800000012} | {13800000001}/{13900000002} | {13800000001} {13900000002} | {13800000001}、{0891-6321234}
ཡོན་ཏན། {9800000013} | {98160-12345} | {98160 12345} | {98000 00011} | {984-1000017} | {01892 222457}
{(201) 555-0118} | {201.555.0118} | {1-800-555-0118} | {020 7946 0012} | {01 99 00 12 34} | {0912-345-678}
Mob:{9800000016} | Tel: {01892-000014}, {000015} | Ph. {222457 1} | Tel {0891-6321234}/{35} | QQ: {12345679}
Tel: {201 555 1234}
ཁ་པར་ཨང་གྲངས། {༦༣༢༡༢༣༤} | ཁ་པར་{6321234} | ཁ་པར། {6320000} | {6321234} ལ་ཁ་པར་གཏོང | འབྲེལ་གཏུག་བྱ་ཡུལ། ཟླ་བ། {6321234}
tel:{+919800000011} | ཁ་པར། {6321234} ཡང་ན། {6321235} ། {6321236}
电话{13912345679}人事部 | ཁ་པར། {9816012340} ཟིན་ཐོར | ཁ་པར། {6321234} ཐོན་སྐྱེད་ཁང | {0891-6321234}人民医院
手机{13912345679}元旦
Tel: {9816012340} km | ཁ་པར་{༩༨༡༦༠༡༢༣༤༠} ལྷག་པ | {+91 98160 12345} སྒོར་མོ | ཁ་པར། {༦༣༢༡༢༣༤} ཙམ
ཁ་པར། {98160-↵12345} | Tel: {0891↵6321234} | {+91 98160↵12345} | ཁ་པར།↵{6321234} | {139-1234-↵5678}
电话：{139 1234↵5678}
Tel: {0891-6321234}↵12 | ཁ་པར། {6321234}↵2021 | {13912345678}↵{13912345679} | Tel: {+86 891 632 1234}↵1.
Tel: {6321234} 9:00-17:00 | Tel: {6321234} 9.00-17.00 | ཁ་པར། {0891-6321234} 0900-1700 | {139 1200-1330}
{(020) 1200-1330}
www.example.org,Tel:{6321234} | https://example.org 电话{13912345679} | {www.pema@example.org} | http://a.org/b།{0891-6321234}
{pema@example.org}/{13912345678} | མི་འབོར་ཚན་པའི་ཁ་པར་ {9816012340} ཡོད | བཀྲ་ཤིས་ {9816012340} | ཨང་གྲངས་ {9816012340} ཡོད
总经理{13912345678} | ཁང་པའི་གྲངས་ཀ་འདྲི་ས། {139-1234-5678}
"""
OTHERS = """
2014-01-02 | ༢༠༡༤.༠༡.༠༢ | 02.01.2014 12:30 | 1959-1960 | 1959 1960 1961 | 20140102 | ཁ་པར་ 2014-01-02 | ཆུ་ཚོད་ 0900-1130
ཁ་པར་བརྒྱུད་ 2014-03-10 ཉིན | ཁ་པར་གྱི་ལོ་རྒྱུས་ 1876-1915 | 20140102123000 | 1617948900123 | 01-02-2014
65000-70000 | ལུག་ ༦༥༠༠༠-༧༠༠༠༠ ཡོད | 85000 90000 | 76543 21098 65432 87654 | ཤ 76543 21098། མར 87654 32109
ཤོག་ངོས་ 235 240 1987
3.1415926535 | +29.652491 | +29.652491, +91.172112 | +91.1721123 | 0.9876543211 | 192.168.100.200 | +12 345 678
སྒོར་13912345678 | 1,391,234,567 | 7000000000 | 1380000000 | 9812345678 སྒོར | Rs. 9812345678 | མི་གྲངས་ 7812345678
ལག་འཁྱེར་ཁ་པར་ 1200000 བཙོངས | ཁ་པར་ 1234567 ལྷག | ཁ་པར་སྤྱོད་མཁན་ 3456789 ཡོད | ཁ་པར་ 3000000 ཡོད | ཨང་ཀི་ ༠༡༢༣༤༥༦༧༨༩ ཡིན
ISBN 978-7-105-01234-5 | ISBN-10: 0861713591 | 0-86171-359-1 | 978-7-223-01234-5 | ISBN 7105012345 | ISSN 0970-5368
10.1163/9789004155510 | https://example.org/news/13912345678.html | 001-0001234 | 540102199001011234
Order No. 0891234567 | 003247 002418 002419
@bod | follow @bod.news | logo@2x.png | pkg@1.2.3 | read it at example.org | https://example.org/@pema.tsering | 5@10.00
Toh #126 | Toh#163 | D #126a | no. #163 | price @126 | find us @qq | 5 @ 163
https://news.example/mobile/4123451 | news.example/phone/13912345678 | www.example.org/call/0891-6321234 | /tel/4123451/
https://wa.me/919800000011 | https://example.org/?to=pema@example.org&tel=13912345678 | HTTP://A.ORG/QQ/12345679
https://example.org/ཁ་པར་/13912345678 | ftp://pema@example.org/a | https://example.org/a?contact=4123451#9816012340
འཛམ་གླིང་གི་མི་འབོར་ནི་ ༧༩༤༢༦༤༥༠༨༦ ཡིན | མི་གྲངས། 7942645086 | 人口为13912345678 | The population is 7942645086
ཁྱོན་བསྡོམས་པས་ 9812345678 རེད | ཤིང་སྡོང་ 7812345671 ཡོད | ཡོང་འབབ་ལོ་རེར་ 6123456789 ཡིན | Total: 8123456789
isbn 7105012345 | Isbn: 8186470123 | isbn-10 0861713591 | issn 0970-5368 | 978 8186470123 | oclc 9812345678
doi 9812345678
Contact: 09.00-17.00 | ཁ་པར། 9.00-12.30 14.00-18.00 | Tel: 0900-1200 1400-1800 | call 08:30 - 17:30 | 电话 0830–1730
འབྲེལ་གཏུག ༠༩༠༠-༡༧༣༠ | ཁ་པར། ༩.༠༠ - ༡༧.༠༠ | 76543↵21098 | 98160↵12345↵76543 | 2019↵2020↵2021
"""


def cases(lines):
    return [case.replace("↵", "\n") for line in lines.strip().splitlines() for case in line.split(" | ")]


def wrong(lines):
    found = {}
    for case in cases(lines):
        pieces = case.replace("}", "{").split("{")
        masks = ["<email>" if any(map(str.isalpha, each)) else "<phone>" for each in pieces[1::2]]
        want = "".join(kept + mask for kept, mask in zip(pieces[::2], [*masks, ""], strict=True))
        row = cleaned(f"{NEWS[0]} {''.join(pieces)} {NEWS[1]}")
        if f" {want} " not in row["text"] or sum(each["count"] for each in row["removed"]) != len(masks):
            found[case] = row["text"][len(NEWS[0]) - 3 : -len(NEWS[1]) + 3]
    return found


def test_contacts_are_masked_and_counted():
    assert wrong(CONTACTS) == {}


def test_ranges_dates_amounts_and_codes_are_not():
    assert wrong(OTHERS) == {}


def test_ids_and_fields_that_only_sound_like_phones_stay():
    fields = {
        "mobile_url": "https://m.example.org/2021/04/1234567",
        "telegram_post": 12345678,
        "phonetic": "a1 b2 c3 d4 e5 f6 g7",
        "television_date": "2021-04-09",
        "mobileViews": 1234567,
        "post_id": "0891-6321234",
        "url": "https://news.example/mobile/4123451?by=pema@example.org",
        "canonical": "https://news.example/ཁ་པར།13912345678",
        "path": "/mobile/4123451",
        "size": "13800000001",
    }
    row = cleaned(NEWS[0], fields=fields | {"id": "0891-6321234"})
    assert (row["source_id"], json.loads(row["metadata"]), row["removed"]) == ("0891-6321234", fields, [])
    assert row["url"] == fields["url"]


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "ཁ་པར། 6321234"},
        {"title": "ཁ་པར།\xa098160\xa012345"},
        {"author": "Tashi +91\u202f98160\u200b12345"},
        {"phone": "632\xa01234"},
        {"note": "Tel: 98160-\r\n12345"},
        {"contactPhone": 6321234},
        {"phone_numbers": {"home": ["632 1234"]}},
        {"pema@example.org": 1},
    ],
)
def test_a_masked_field_is_recorded_once(fields):
    row = cleaned(NEWS[0], fields=fields)
    assert [each["count"] for each in row["removed"]] == [1]
    assert "1234" not in repr(row | {"doc_id": ""})
    assert "pema" not in repr(row)


def test_no_table_or_report_holds_a_contact(tmp_path):
    secret = "pema@example.org 0891-6321234"
    records = [
        {"title": secret, "by": [secret], "phone": 6321234, "text": f"{NEWS[0]} {secret}"},
        {"text": f"{NEWS[0]} {secret}", "id": "copy"},
        {"text": f"English, {secret}"},
        {"text": None, "note": secret},
    ]
    path = write_jsonl(tmp_path / "a.jsonl", records)
    path.write_text(path.read_text() + f"broken {secret}\n")
    built = run_build([path], tmp_path / "out")
    everything = repr(built.tables) + (built.folder / "report.html").read_text()
    assert len(built.rejected) == 4
    assert "pema@" not in everything
    assert "6321234" not in everything
    assert all(json.loads(row["metadata"]) is not None for row in built.documents)
