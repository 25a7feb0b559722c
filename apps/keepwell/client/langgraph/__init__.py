"""Keepwell as a LangGraph store. It needs the extra `keepwell[langgraph]`."""

from keepwell.client.langgraph.store import KeepwellStore, NotStored

__all__ = ["KeepwellStore", "NotStored"]
