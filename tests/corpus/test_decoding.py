import pytest

from gpboolean import InputError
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
        ("koi8-r", "Очень хороший фильм, всем советую"),
        ("cp1253", "Πολύ καλή ταινία, την προτείνω"),
        ("gbk", "送得很快，味道也很好，下次还来"),
        ("big5", "這部電影非常好看，我很喜歡"),
        ("cp932", "とても良い映画でした。表現がすてきです"),
        ("cp949", "정말 재미있는 영화였습니다"),
        ("mac-roman", "Très bon hôtel, à côté de la gare"),
    ],
)
def test_legacy_encodings_are_found_and_the_guess_is_told(read, write, encoding, text):
    corpus, notices = read(write(delimited([HEADER, *ROWS, [text, "pos"]]).encode(encoding)))
    assert corpus.texts[-1] == text
    assert "line 10" in notices
    assert "encoding=" in notices


def test_the_first_accent_may_come_late(read, write):
    assert read(write((CSV + BODY * 5000 + "It’s a café,pos\n").encode("cp1252")))[0].texts[-1] == "It’s a café"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last", [b"Caf\xe9,pos", b"Caf\xc3"])
def test_a_late_fault_is_placed_on_its_line(read, write, line_end, last):
    with pytest.raises(InputError, match=r"near line 40010\."):
        read(write((CSV + BODY * 5000).replace("\n", line_end).encode() + last), encoding="utf-8")


def test_a_file_of_mixed_origin_keeps_both_parts(read, write):
    corpus, notices = read(write((CSV + "Un café très bon,pos\n").encode() + "Déjà vu,neg\n".encode("cp1252")))
    assert corpus.texts[-2:] == ["Un café très bon", "Déjà vu"]
    assert "line 11" in notices


@pytest.mark.parametrize(
    ("saved", "given"), [("iso8859-5", "iso8859-5"), ("utf-16-be", "utf-16"), ("utf-8-sig", "utf8")]
)
def test_the_option_overrides_the_guess(read, write, saved, given):
    corpus, notices = read(write((CSV + "Да,pos\n").encode(saved)), encoding=given)
    assert (corpus.texts[-1], corpus.text_columns, notices) == ("Да", ("text",), "")


@pytest.mark.parametrize(
    ("given", "message"), [("utf-8", "not valid utf-8 near line 10"), ("rot13", "Unknown encoding")]
)
def test_a_wrong_encoding_is_refused(read, write, given, message):
    with pytest.raises(InputError, match=message):
        read(write((CSV + "Café,pos\n").encode("cp1252")), encoding=given)
