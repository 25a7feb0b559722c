"""What `keepwell up` does before it starts its servers. Every step may be repeated."""

from django.db import connection, transaction

from keepwell_platform import folders, services
from keepwell_platform.cli.django_setup import load_django


def prepare_everything() -> None:
    # A wrong database address is reported before anything is downloaded.
    services.check_database()
    load_django()

    from keepwell.store.passages.space import check_all_workspaces
    from keepwell_platform import installation

    installation.fetch_models()
    installation.migrate()
    check_all_workspaces()
    _make_first_key()
    _refresh_shell_key()
    _make_sign_in_link()
    connection.close()


def _make_first_key() -> None:
    from keepwell.workspaces.projects.first_start import create_first_key

    # The file is written before the commit, so that no failure leaves a key which nobody has seen.
    with transaction.atomic():
        if key := create_first_key():
            folders.write_private(folders.unshown_key_file(), key)


def _refresh_shell_key() -> None:
    from keepwell.workspaces.projects.first_start import shell_key

    file = folders.shell_key_file()
    with transaction.atomic():
        saved = file.read_text(errors="replace") if file.exists() else ""
        if key := shell_key(saved):
            folders.write_private(file, key)
        else:
            file.unlink(missing_ok=True)


def _make_sign_in_link() -> None:
    from keepwell.workspaces.accounts import links, people

    owner = people.local_owner()
    if owner and not owner.has_usable_password():
        folders.write_private(folders.unshown_link_file(), links.sign_in_link(owner))
    else:
        folders.unshown_link_file().unlink(missing_ok=True)
