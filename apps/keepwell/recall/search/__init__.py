"""Finds and ranks the records that bear on a query. Start reading at `pipeline.py` and `ranking.py`."""
