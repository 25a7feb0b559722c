"""The search index that memories and evidence share: a vector and lexemes for each piece of text."""
