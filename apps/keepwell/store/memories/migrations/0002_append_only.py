"""Refuses every change to the ledger, but for removing a payload and salt, or a deleted realm's entries."""

from django.db import migrations

GUARD = """
CREATE FUNCTION ledger_is_append_only() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND NEW.payload IS NULL AND NEW.salt IS NULL
        AND to_jsonb(NEW) - 'payload' - 'salt' = to_jsonb(OLD) - 'payload' - 'salt' THEN
        RETURN NEW;
    END IF;
    IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM public.projects_project WHERE id = OLD.realm_id)
        AND NOT EXISTS (SELECT FROM public.tenants_workspace WHERE id = OLD.realm_id) THEN
        RETURN OLD;
    END IF;
    RAISE EXCEPTION 'the ledger is append-only' USING ERRCODE = 'integrity_constraint_violation';
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("memories", "0001_initial")]

    operations = [
        migrations.RunSQL(
            [
                GUARD,
                """CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON memories_entry
                   FOR EACH ROW EXECUTE FUNCTION ledger_is_append_only()""",
                """CREATE TRIGGER never_emptied BEFORE TRUNCATE ON memories_entry
                   FOR EACH STATEMENT EXECUTE FUNCTION ledger_is_append_only()""",
            ]
        )
    ]
