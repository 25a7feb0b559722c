"""Asks for undos."""


def undo(admin, **source):
    """Checks on the way that the preview told what the revert then did."""
    told = admin.post("/undos/preview", source)
    operation = admin.post("/undos", source | {"fingerprint": told["fingerprint"]}, wait=30)
    assert operation["status"] == "succeeded", operation
    assert operation["result"]["counts"] == told["counts"]
    assert operation["result"]["not_undone"] == told["not_undone"]
    return operation | {"counts": {name: count for name, count in told["counts"].items() if count}}


def key_of(caller):
    return {"key_id": str(caller.actor.key_id)}
