import pytest

from gpboolean.text.vectors.language import is_english

ENGLISH = {
    "requests": "I am still waiting on my card?|Why was I charged twice|How do I top up",
    "tweets": "@user omg lol cant even 😂 #blessed http://t.co/x8Hq|smh dis traffic tho|RT @bob: gonna b late af",
    "titles": "Stainless Steel Water Bottle 32oz|NIKE MEN'S RUNNING SHOES BLACK|USB-C Cable 6ft Fast Charging",
    "abstracts": "Chronic fluoxetine attenuates hippocampal apoptosis in rats.|Serum corticosterone levels decreased.",
    "surrogates": "Wireless keyboard \ud800 black|Leather wallet brown|Kitchen knife sharpener",
}
OTHER = {
    "Chinese": "很快，好吃，味道足，量大|送餐太慢了|iPhone 很好用",
    "Russian": "Доставка опоздала на два часа|Очень вкусный суп|Больше не закажу",
    "German": "Die Lieferung war also wieder zu spät|Was ist in dem Paket?|Ich will mein Geld zurück",
    "French": "On a attendu le colis un mois|Le service a été très bon|Je ne reviendrai pas",
    "Spanish": "No me ha llegado el pedido|La comida estaba muy fría|Voy a pedir un reembolso",
    "Dutch": "Het pakket is te laat bezorgd|We hadden de soep al op|Ik wil mijn geld terug",
    "German titles": "Edelstahl Trinkflasche 1L isoliert|Nike Herren Laufschuhe schwarz|USB-C Ladekabel 2m",
}


def corpus(texts):
    return [text for text in texts.split("|") for _ in range(20)]


@pytest.mark.parametrize("kind", ENGLISH)
def test_english_is_accepted(kind):
    assert is_english(corpus(ENGLISH[kind]))


@pytest.mark.parametrize("kind", OTHER)
def test_other_languages_are_not(kind):
    assert not is_english(corpus(OTHER[kind]))


def test_the_whole_corpus_is_sampled():
    assert not is_english(corpus(ENGLISH["requests"]) * 10 + corpus(OTHER["German"]) * 100)


def test_no_text_is_not_english():
    assert not is_english([])
    assert not is_english(["", " "])
