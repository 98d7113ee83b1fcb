import pytest

from gpboolean import InputError, Notice
from gpboolean.corpus import files
from gpboolean.corpus.files import decode
from tests.corpus.samples import BODY, CSV, HEADER, ROWS, delimited


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Café naïve, “ok” it’s good"),
        ("cp1252", "The price was £5 for the soup"),
        ("cp1252", "Die Führung ist beschränkt, aber größer"),
        ("cp1252", "Não gostei da refeição"),
        ("cp1250", "Zażółć gęślą jaźń, bardzo dobra książka"),
        ("cp1251", "Очень хороший фильм, всем советую"),
        ("cp1253", "Πολύ καλή ταινία, την προτείνω"),
        ("gbk", "送得很快，味道也很好，下次还来"),
        ("big5", "這部電影非常好看，我很喜歡"),
        ("cp932", "とても良い映画でした。表現がすてきです"),
        ("cp949", "정말 재미있는 영화였습니다"),
    ],
)
def test_legacy_encodings_are_found_and_the_guess_is_told(read, write, encoding, text):
    corpus, notices = read(write(delimited([HEADER, *ROWS, [text, "pos"]]).encode(encoding)))
    assert corpus.texts[-1] == text
    assert corpus.sources[0].encoding in notices
    assert "`encoding`" in notices


def test_ascii_with_control_codes_is_utf8(read, write):
    corpus, notices = read(write(CSV + "It\x12s \x13fine\x14 in the end,pos\n" + BODY * 20))
    assert (corpus.sources[0].encoding, notices) == ("utf-8", "")


def test_the_first_accent_may_come_late(read, write):
    assert read(write((CSV + BODY * 500 + "It’s a café,pos\n").encode("cp1252")))[0].texts[-1] == "It’s a café"


@pytest.mark.parametrize(
    ("name", "plain", "last"),
    [("data.csv", BODY, "Un café,pos\n"), ("data.jsonl", '["Cold soup", "neg"]\n' * 15, '["Un café", "pos"]\n')],
    ids=["csv", "jsonl"],
)
def test_a_first_accent_past_what_is_examined_is_utf8_or_refused(read, write, monkeypatch, name, plain, last):
    content = plain * 1000 + last
    assert read(write(content, name), 1, 2)[0].texts[-1] == "Un café"
    path = write(content.encode("cp1252"), name)
    assert read(path, 1, 2)[0].texts[-1] == "Un café"
    monkeypatch.setattr(files, "_ASCII_HEAD_BYTES", 250_000)
    with pytest.raises(InputError, match="is not utf-8 throughout.*`encoding`"):
        read(path, 1, 2)
    assert read(path, 1, 2, encoding="cp1252")[0].texts[-1] == "Un café"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("given", [None, "utf-8"])
def test_a_stray_byte_is_replaced_and_placed_on_its_line(read, write, line_end, given):
    content = (CSV + "Un café,pos\n" + BODY * 5000).replace("\n", line_end).encode() + b"Caf\xe9,pos"
    corpus, notices = read(write(content), encoding=given)
    assert (corpus.texts[8], corpus.texts[-1]) == ("Un café", "Caf\ufffd")
    assert "unreadable characters in 1 row (line 40011)" in notices


@pytest.mark.parametrize(("encoding", "told"), [("utf-8", ""), ("utf-8-sig", ""), ("utf-16", "utf-16")])
@pytest.mark.parametrize("text", ["Plain", "Un café"])
def test_only_utf8_comes_without_a_notice(read, write, encoding, told, text):
    corpus, notices = read(write(f"{CSV}{text},pos\n".encode(encoding)))
    assert (corpus.texts[-1], corpus.sources[0].encoding) == (text, told or "utf-8")
    assert told in notices if told else not notices


@pytest.mark.parametrize(
    ("saved", "given"),
    [
        ("iso8859-5", "iso8859-5"),
        ("koi8-r", "koi8-r"),
        ("mac-cyrillic", "mac-cyrillic"),
        ("utf-16-be", "utf-16-be"),
        ("utf-8-sig", "utf8"),
    ],
)
def test_the_option_overrides_the_guess(read, write, saved, given):
    corpus, notices = read(write((CSV + "Да,pos\n").encode(saved)), encoding=given)
    assert (corpus.texts[-1], corpus.text_columns, notices) == ("Да", ("text",), "")


def test_utf16_without_a_byte_order_mark_is_detected_but_not_taken_on_trust(read, write):
    path = write(CSV.encode("utf-16-be"))
    assert len(read(path)[0]) == len(ROWS)
    with pytest.raises(InputError, match="is not utf-16 throughout"):
        read(path, encoding="utf-16")


@pytest.mark.parametrize("given", ["rot13", "idna", "utf-9"])
def test_an_unknown_encoding_is_refused(read, write, given):
    with pytest.raises(InputError, match="Unknown encoding"):
        read(write(CSV), encoding=given)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("content", "text"), [(b"", ""), (b"cold", "cold"), ("\ufeffcafé".encode(), "café")])
def test_a_small_utf8_file_is_decoded_quietly(content, text):
    assert decode(content, "rules.txt") == text


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_small_file_in_another_encoding_is_decoded_with_a_notice(encoding):
    with pytest.warns(Notice, match=f"rules.txt .* {encoding}"):
        assert decode("très AND café".encode(encoding), "rules.txt") == "très AND café"


def test_a_small_binary_file_is_refused():
    with pytest.raises(InputError, match="rules.txt is binary"):
        decode(bytes(range(256)), "rules.txt")


def test_ascii_with_a_nul_is_still_utf8(read, write):
    corpus, notices = read(write(CSV + BODY * 10 + "Cold\0 soup,neg\n"))
    assert corpus.sources[0].encoding == "utf-8"
    assert "not UTF-8" not in notices
