"""The worker carries out undos."""

from keepwell.lifecycle.undo import undoing

OPERATIONS = {
    undoing.KIND: undoing.process,
}
