"""A store records its embedding model, and never compares its vectors with another's."""

from tests.callers import texts
from tests.commands import keepwell

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def test_another_model_is_refused_until_the_store_is_embedded_again(own_workspace, settings):
    agent = own_workspace.key()
    agent.store("Grows tomatoes on the balcony.")
    agent.store("Drives an old Volvo.")

    settings.EMBEDDING_MODEL = MULTILINGUAL  # of the same dimension

    assert "keepwell reembed" in agent.post("/search", {"query": "x", "user_id": "u1"}, expect=503)["detail"]
    assert agent.store("Would be mixed in.", expect=503)["code"] == "embedder_changed"
    assert "embedded 2 passages" in keepwell("reembed", "--workspace", own_workspace.workspace)
    assert texts(agent.search("他在阳台上种什么?", limit=1, rerank=False)) == ["Grows tomatoes on the balcony."]
