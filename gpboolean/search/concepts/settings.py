"""The concept search's constants. They were chosen on splits of training sets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ConceptSettings:
    """The constants of the concept search. Penalties are in nats of total log loss."""

    #: The candidate terms that the labels share out, or that many for each concept if that is more.
    candidates: int = 3000
    candidates_per_concept: int = 40
    #: A label's table of similarities grows with the square of its candidates.
    max_candidates_per_label: int = 2500
    #: A phrase in a concept is in this many documents, and has this share of the uses of one of its words.
    min_phrase_df: int = 5
    min_phrase_share: float = 0.3
    #: A word or a pair is a fragment if a longer phrase has this share of its uses.
    fragment_share: float = 0.7

    #: Each term's mean similarity to the n others of its concept must reach ``purity + pair_purity / n``.
    purity: float = 0.225
    pair_purity: float = 0.175
    #: A list that is still growing, such as a seed, may be held to what one of this many terms needs.
    long_list: int = 6
    #: The part of a similarity that comes from how the corpus uses the two words, if both are common.
    usage_share: float = 0.25
    #: A word in this many documents has half of that part.
    half_usage_df: int = 10
    #: Without pretrained vectors, two terms of a concept may meet at most this many times as often as by chance.
    max_lift: float = 2.0
    #: A term is judged against its neighbour of this rank among that many common words, which counts for this much.
    crowd_rank: int = 10
    crowd_words: int = 3000
    crowd_weight: float = 0.5
    #: With the default vectors, the median cosine with that neighbour is below this. Others are scaled down to it.
    usual_radius: float = 0.33
    #: What a similarity is multiplied by: for each term that is no dictionary's content word, and for a look-alike.
    doubtful_word_factor: float = 0.85
    look_alike_factor: float = 0.5
    #: What is taken off the similarity of two words that end alike.
    same_ending: float = 0.08
    #: Two words are opposites if they lie on either side of neutral, this many standard deviations apart.
    opposite_polarity: float = 1.8

    #: The probability that some word passes its test by chance.
    significance: float = 0.05
    #: Where the terms outside the concepts tell the labels by this many standard errors, this p-value is enough.
    widespread_z: float = 4.0
    widespread_level: float = 0.01
    #: Function words mean little by themselves, so a concept of them must multiply its label's odds by this.
    min_function_word_odds: float = 2.0

    #: Synthetic samples top the documents up to this many, divided by one less than the number of classes.
    distillation_documents: int = 10_000
    #: Each is mixed from this many. With two, the terms that the concepts lack still give away a parent's label.
    n_parents: int = 4

    #: The penalty for a word, which is multiplied by the square of a term's cost; and for a concept.
    term_penalty: float = 0.02
    concept_penalty: float = 1.0
    #: Concepts are founded in this many rounds, each growing this many anchors for every one that it keeps.
    rounds: int = 8
    anchors: int = 6
    #: A generation founds this many times the concepts that are wanted, and drops the weakest.
    surplus: float = 1.25

    #: There are no other terms unless the terms outside the concepts tell the labels by this many standard errors.
    min_other_terms_z: float = 2.0
    #: They are added in this many steps, and validated on folds until those hold this many documents.
    other_term_steps: int = 10
    validation_documents: int = 2500
    #: The fewest are kept whose mean validation loss, plus its standard error, is at most this above that of all.
    tolerance: float = 0.002


SETTINGS = ConceptSettings()
