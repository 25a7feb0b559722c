"""What `keepwell up` does before it starts its servers. Every step may be repeated."""

from django.db import connection, transaction

from keepwell_platform import folders, services
from keepwell_platform.cli.django_setup import load_django
from keepwell_platform.embedded import children


def prepare_everything() -> None:
    # A wrong address should not cost a download first.
    services.check_database()
    load_django()

    from keepwell.store.passages.space import check_all_workspaces
    from keepwell_platform import installation

    installation.fetch_models()
    installation.migrate()
    check_all_workspaces()
    _make_first_key()
    _keep_shell_key()
    _make_sign_in_link()
    connection.close()


def _make_first_key() -> None:
    from keepwell.workspaces.projects.first_start import create_first_key

    # On disk before the commit, so that no failure leaves a key which nobody has seen.
    with transaction.atomic():
        if key := create_first_key():
            folders.write_private(folders.unshown_key_file(), key)


def _keep_shell_key() -> None:
    from keepwell.workspaces.projects.first_start import shell_key

    file = folders.shell_key_file()
    with transaction.atomic():
        if key := shell_key(file.read_text(errors="replace") if file.exists() else ""):
            folders.write_private(file, key)
        else:
            file.unlink(missing_ok=True)


def _make_sign_in_link() -> None:
    from keepwell.workspaces.accounts import links, people

    owner = people.local_owner()
    if owner and not owner.has_usable_password():
        folders.write_private(children.unshown_link_file(), links.sign_in_link(owner))
    else:
        children.unshown_link_file().unlink(missing_ok=True)
