"""Deleting a passage deletes its copies in other spaces.

A delete that names every space still misses a copy that was committed after the statement began. The trigger's own
statement begins later, and sees it.
"""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("passages", "0002_vectors_inline")]

    operations = [
        migrations.RunSQL(
            [
                """CREATE FUNCTION passages_delete_copies() RETURNS trigger LANGUAGE plpgsql AS $$
                   BEGIN
                       IF EXISTS (SELECT FROM gone) AND (SELECT count(*) FROM passages_space) > 1 THEN
                           DELETE FROM passages_passage p
                           USING gone JOIN passages_space s ON s.id = gone.space_id AND NOT s.dropping
                           WHERE p.key = gone.key AND p.position = gone.position;
                       END IF;
                       RETURN NULL;
                   END $$""",
                """CREATE TRIGGER copies_go_too AFTER DELETE ON passages_passage REFERENCING OLD TABLE AS gone
                   FOR EACH STATEMENT EXECUTE FUNCTION passages_delete_copies()""",
            ]
        )
    ]
