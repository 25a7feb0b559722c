"""Models that a setting names: on the hub, or in a folder."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from keepwell.core.errors import Unavailable
from keepwell.language.inference.embedder import embedder_identity, get_embedder
from keepwell.language.inference.prepare import prepare_models
from keepwell.language.inference.reranker import get_reranker
from tests.language.inference.reference import ReferenceBert

TEXT = "Mira moved to Porto in the spring."


def edit(path, **changes):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))


@pytest.fixture
def folder(settings, tmp_path, e5_checkpoint):
    """The configured embedder: e5's first two layers, which build quickly."""
    folder = tmp_path / "mine"
    folder.mkdir()
    for file in ("config.json", "tokenizer.json"):
        shutil.copyfile(e5_checkpoint / file, folder / file)
    edit(folder / "config.json", num_hidden_layers=2)
    (folder / "model.safetensors").symlink_to(e5_checkpoint / "model.safetensors")
    edit(folder / "config_sentence_transformers.json", prompts={"query": "find: ", "document": "note: "})
    settings.EMBEDDING_MODEL = str(folder)
    settings.MODEL_DIR = tmp_path / "models"
    return folder


def refusal():
    with pytest.raises(Unavailable) as caught:
        prepare_models()
    return caught.value.detail


def test_the_multilingual_model_answers_a_query_in_another_language(settings):
    default = embedder_identity()
    settings.EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    embedder = get_embedder()
    passages = embedder.embed_passages(["My dog is ill.", "I work at a bank.", "We fly to Rome on Friday."])

    queries = ["我的狗生病了吗？", "Wo arbeite ich?", "Когда мы летим в Италию?"]
    assert [(passages @ embedder.embed_query(query)).argmax() for query in queries] == [0, 1, 2]
    assert embedder.identity != default


def test_a_copy_of_the_default_model_is_the_same_embedder(settings, tmp_path, e5_checkpoint):
    identity = embedder_identity()
    vector = get_embedder().embed_query(TEXT)
    settings.EMBEDDING_MODEL = str(e5_checkpoint)
    settings.MODEL_DIR = tmp_path
    assert embedder_identity() == identity
    assert np.array_equal(get_embedder().embed_query(TEXT), vector)


def test_a_folders_own_prompts_and_pooling_are_used(folder):
    edit(folder / "1_Pooling/config.json", pooling_mode_cls_token=True)
    reference = ReferenceBert(folder)
    embedder = get_embedder()
    first_states = np.array([reference.states(prompt + TEXT)[0] for prompt in ("find: ", "note: ")])
    expected = first_states / np.linalg.norm(first_states, axis=1, keepdims=True)

    cosines = np.array([embedder.embed_query(TEXT), *embedder.embed_passages([TEXT])]) @ expected.T
    assert cosines.diagonal().min() > 0.999
    assert cosines.argmax(axis=1).tolist() == [0, 1]


def test_threads_that_start_together_share_one_embedder(folder):
    with ThreadPoolExecutor(4) as threads:
        embedders = list(threads.map(lambda _: get_embedder(), range(4)))
    assert all(embedder is embedders[0] for embedder in embedders)


@pytest.mark.parametrize(
    ("file", "changes", "reason"),
    [
        ("config.json", {"model_type": "t5"}, "its architecture is t5"),
        ("config.json", {"hidden_act": "relu"}, "only GELU"),
        ("config.json", {"architectures": ["BertForSequenceClassification"]}, "it is a cross-encoder"),
        ("config.json", {"num_hidden_layers": 13}, "does not match its config.json"),
        ("1_Pooling/config.json", {"pooling_mode_max_tokens": True}, "only pooling by"),
    ],
)
def test_an_unsupported_model_is_refused_with_the_reason(folder, file, changes, reason):
    edit(folder / file, **changes)
    assert reason in refusal()


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_missing_file_is_named(folder, file):
    (folder / file).unlink()
    assert refusal() == f"The model {folder} cannot be used: it has no {file}."


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_file_is_refused_and_leaves_no_build(settings, folder, file):
    (folder / file).unlink()
    (folder / file).write_text("half a downlo")
    assert refusal().startswith(f"The model {folder} cannot be used: ")
    assert not any(path.is_dir() for path in settings.MODEL_DIR.iterdir())


def test_a_missing_folder_is_refused(settings, folder):
    settings.EMBEDDING_MODEL = str(folder / "absent")
    assert "neither a folder nor a model" in refusal()


def test_a_cache_that_cannot_be_written_is_named(settings, folder):
    settings.MODEL_DIR.write_text("a file in the way")
    assert f"could not be prepared in {settings.MODEL_DIR}" in refusal()


def test_an_embedder_is_refused_as_the_reranker(settings, folder):
    settings.RERANK_MODEL = str(folder)
    with pytest.raises(Unavailable, match="it is not a cross-encoder"):
        get_reranker()


def test_a_classifier_with_several_labels_is_refused_as_the_reranker(settings, tmp_path, reranker_checkpoint):
    for file in ("config.json", "tokenizer.json"):
        shutil.copyfile(reranker_checkpoint / file, tmp_path / file)
    weights = load_file(reranker_checkpoint / "model.safetensors")
    labels = {name: weights[name].repeat(3, axis=0) for name in ("classifier.weight", "classifier.bias")}
    save_file(weights | labels, tmp_path / "model.safetensors")
    settings.RERANK_MODEL = str(tmp_path)
    settings.MODEL_DIR = tmp_path / "models"
    with pytest.raises(Unavailable, match="gives 3 scores"):
        get_reranker()
