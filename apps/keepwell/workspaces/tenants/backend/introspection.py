"""Shows migrations the current schema's tables only. django-tenants' own does so with a `SET` that stays."""

from collections.abc import Callable
from typing import Any

from django.db.backends.postgresql.introspection import DatabaseIntrospection
from django_tenants.utils import quote_schema_name


def _without_public(method: Callable[..., Any]) -> Callable[..., Any]:
    def confined(self: Any, _cursor: object, *arguments: Any, **options: Any) -> Any:
        with self.connection.cursor() as wrapper:
            wrapper.cursor.search_path = quote_schema_name(self.connection.schema_name)
            return method(self, wrapper, *arguments, **options)

    return confined


class SchemaIntrospection(DatabaseIntrospection):
    get_table_list = _without_public(DatabaseIntrospection.get_table_list)
    get_table_description = _without_public(DatabaseIntrospection.get_table_description)
    get_sequences = _without_public(DatabaseIntrospection.get_sequences)
    get_constraints = _without_public(DatabaseIntrospection.get_constraints)
