"""The default embedder and reranker, as they run in int8.

The reranker's card prints two scores. The embedder's prints none for its examples, only the range of its cosines,
so it is compared with an fp32 forward pass, which must itself give the reranker's published scores.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from keepwell.language.inference.embedder import embedder_identity, get_embedder
from keepwell.language.inference.prepare import prepare_model
from keepwell.language.inference.reranker import get_reranker
from tests.language.inference.reference import ReferenceBert

# From the card of cross-encoder/ms-marco-MiniLM-L6-v2.
CARD_QUERY = "How many people live in Berlin?"
CARD_TEXTS = [
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
    "Berlin is well known for its museums.",
]
CARD_SCORES = [8.607138, -4.320078]

# The queries are those on the card of intfloat/e5-small-v2.
QUERIES = ["how much protein should a female eat", "summit define"]
ANSWERS = ["An adult woman needs about 46 grams of protein a day.", "A summit is the very top of a mountain."]

PADDING = "The committee met again and went through the minutes of its last meeting. " * 45  # over 512 tokens
QUESTION = "Where is the spare key hidden?"
FACT = "The spare key is hidden under the blue flowerpot. "


def test_the_reranker_gives_its_cards_scores():
    assert get_reranker().score(CARD_QUERY, CARD_TEXTS) == pytest.approx(CARD_SCORES, abs=0.35)


def test_the_reference_gives_the_reranker_cards_scores_almost_exactly(reranker_checkpoint):
    reference = ReferenceBert(reranker_checkpoint)
    assert [reference.score(CARD_QUERY, text) for text in CARD_TEXTS] == pytest.approx(CARD_SCORES, abs=0.001)


def test_the_embedder_agrees_with_the_reference(e5_checkpoint):
    reference = ReferenceBert(e5_checkpoint)
    expected_queries = np.array([reference.embed(f"query: {query}") for query in QUERIES])
    expected_answers = np.array([reference.embed(f"passage: {answer}") for answer in ANSWERS])
    queries = np.array([get_embedder().embed_query(query) for query in QUERIES])
    answers = get_embedder().embed_passages(ANSWERS)

    assert (queries * expected_queries).sum(axis=1).min() > 0.994
    assert (answers * expected_answers).sum(axis=1).min() > 0.994
    assert queries @ answers.T == pytest.approx(expected_queries @ expected_answers.T, abs=0.015)


def test_the_embedders_cosines_lie_around_its_cards_range_and_favour_the_answer():
    embedder = get_embedder()
    cosines = np.array([embedder.embed_query(query) for query in QUERIES]) @ embedder.embed_passages(ANSWERS).T
    assert cosines.min() == pytest.approx(0.7, abs=0.05)
    assert cosines.diagonal().min() > 0.85


def test_the_default_identity_does_not_drift():
    """Every existing store would refuse to start if it did."""
    assert embedder_identity() == get_embedder().identity == "bert-384@709f84aef64c4c61"


def test_no_pair_of_weights_can_overflow_on_a_processor_without_vnni(settings):
    graph = onnx.load(prepare_model(settings.EMBEDDING_MODEL, "embedder", settings.MODEL_DIR) / "model.onnx").graph
    weights = [onnx.numpy_helper.to_array(t) for t in graph.initializer if t.data_type == onnx.TensorProto.INT8]
    largest = max(np.abs(matrix.astype(np.int16)).max() for matrix in weights)
    assert 2 * 255 * int(largest) <= np.iinfo(np.int16).max


@pytest.mark.parametrize("text", ["", " ", "\x00", "half \ud83d", "[SEP] [CLS]", "🙂 我的狗", "x" * 5000], ids=range(7))
def test_any_text_gets_a_unit_vector_and_a_score(text):
    vector = get_embedder().embed_query(text)
    assert (vector.shape, vector.dtype) == ((384,), np.float32)
    assert np.linalg.norm(vector) == pytest.approx(1)
    assert np.isfinite(get_reranker().score(text, [text])).all()


def test_no_texts_give_no_rows():
    assert get_embedder().embed_passages([]).shape == (0, 384)
    assert get_reranker().score(QUESTION, []).shape == (0,)


def test_the_embedder_reads_past_its_window():
    without, with_fact = get_embedder().embed_passages([PADDING, PADDING + FACT * 10])
    query = get_embedder().embed_query(QUESTION)
    assert with_fact @ query > without @ query + 0.03
    assert np.linalg.norm(with_fact) == pytest.approx(1)


def test_the_reranker_finds_an_answer_anywhere_in_a_long_text():
    without, *with_fact = get_reranker().score(
        QUESTION, [PADDING, FACT + PADDING, PADDING + FACT + PADDING, PADDING + FACT]
    )
    assert min(with_fact) > without + 5


def test_the_reranker_hears_a_question_at_the_end_of_a_long_query():
    texts = [FACT, "The train to Leeds leaves at noon."]
    questions = [QUESTION, "When does the train to Leeds leave?"]
    assert [get_reranker().score(PADDING + question, texts).argmax() for question in questions] == [0, 1]


def test_results_depend_neither_on_other_texts_nor_on_other_threads():
    texts = [*CARD_TEXTS, *ANSWERS, FACT]

    def results(batch):
        return np.column_stack([get_embedder().embed_passages(batch), get_reranker().score(QUESTION, batch)])

    alone = np.concatenate([results([text]) for text in texts])
    turns = list(range(len(texts))) * 3
    with ThreadPoolExecutor(8) as threads:
        together = threads.map(lambda turn: results(texts[turn:] + texts[:turn]), turns)
    for turn, rows in zip(turns, together, strict=True):
        assert np.array_equal(np.roll(rows, turn, axis=0), alone)
