"""The rules that allow, hold or refuse a write. Nothing here changes a memory."""
