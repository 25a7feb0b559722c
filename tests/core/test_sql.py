"""Pieces of SQL keep their values as parameters."""

from keepwell.core.sql import Sql, sql


def test_a_name_may_be_used_twice_and_may_take_another_piece():
    piece = sql("%(a)s OR %(inner)s OR %(a)s", a="'; --", inner=sql("b = %s", 2))

    assert piece == Sql("%s OR b = %s OR %s", ("'; --", 2, "'; --"))
