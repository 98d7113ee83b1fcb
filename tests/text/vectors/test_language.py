import pytest

from gpboolean.text.vectors.language import is_english

# As in a real English model's vocabulary, many short strings are there by chance.
VOCABULARY = {"steel", "water", "bottle", "running", "shoes", "black", "traffic", "late", "is", "te", "de", "op", "al"}

ENGLISH_PROSE = {
    "requests": "I am still waiting on my card?|Why was I charged twice|How do I top up",
    "tweets": "@al omg this is the worst 😂 #fml http://t.co/x8Hq|I can't even with this traffic|we're so late",
    "surrogates": "This is the \ud800 one that I wanted",
}
ENGLISH_TITLES = "Stainless Steel Water Bottle 32oz|NIKE MEN'S RUNNING SHOES BLACK"
OTHER = {
    "Chinese": "很快，好吃，味道足，量大|送餐太慢了|iPhone 很好用",
    "Russian": "Доставка опоздала на два часа|Очень вкусный суп|Больше не закажу",
    "German": "Die Lieferung war also wieder zu spät|Was ist in dem Paket?|Ich will mein Geld zurück",
    "French": "On a attendu le colis un mois|Le service a été très bon|Je ne reviendrai pas",
    "Spanish": "No me ha llegado el pedido|La comida estaba muy fría|Voy a pedir un reembolso",
    "Dutch": "Het pakket is te laat bezorgd|We hadden de soep al op|Ik wil mijn geld terug",
    "Portuguese": "A entrega do pedido atrasou de novo|As batatas chegaram frias no almoço",
    "German titles": "Edelstahl Trinkflasche 1L isoliert|Nike Herren Laufschuhe schwarz|USB-C Ladekabel 2m",
}


def corpus(texts):
    return [text for text in texts.split("|") for _ in range(20)]


def no_vocabulary():
    pytest.fail("The vocabulary was asked for.")


@pytest.mark.parametrize("kind", ENGLISH_PROSE)
def test_function_words_settle_english_prose(kind):
    assert is_english(corpus(ENGLISH_PROSE[kind]), no_vocabulary)


def test_the_vocabulary_settles_titles():
    assert is_english(corpus(ENGLISH_TITLES), lambda: VOCABULARY)
    assert not is_english(corpus(ENGLISH_TITLES), set)


@pytest.mark.parametrize("kind", OTHER)
def test_other_languages_are_not_english(kind):
    assert not is_english(corpus(OTHER[kind]), lambda: VOCABULARY)


def test_the_whole_corpus_is_sampled():
    texts = corpus(ENGLISH_PROSE["requests"]) * 10 + corpus(OTHER["German"]) * 100
    assert not is_english(texts, lambda: VOCABULARY)


@pytest.mark.parametrize("texts", [[], ["", " "], ["12 34"]])
def test_no_word_is_not_english(texts):
    assert not is_english(texts, no_vocabulary)
