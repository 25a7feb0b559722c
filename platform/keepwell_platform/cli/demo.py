"""`keepwell demo`: make a project, and fill it with a small invented story."""

import click

from keepwell_platform.cli.django_setup import setup_for_links


@click.command()
@click.option("--workspace", default="default", show_default=True)
@click.option("--project", default="demo", show_default=True, help="The name of the new project.")
def demo(workspace: str, project: str) -> None:
    """Make a project and fill it with a small invented story. The server need not be running."""
    setup_for_links()
    from django.conf import settings
    from django.urls import reverse

    from keepwell.core.errors import Conflict
    from keepwell.evaluation.demo.story import fill
    from keepwell.workspaces.accounts import links, members
    from keepwell.workspaces.accounts.mail import LOCAL_OWNER
    from keepwell.workspaces.accounts.models import Person
    from keepwell.workspaces.projects import managing
    from keepwell.workspaces.projects.lookup import find_workspace, operator_of
    from keepwell.workspaces.tenants.context import in_workspace

    found = find_workspace(workspace)
    operator = members.operator_in(found.id)
    if managing.projects(operator, name=project).exists():
        raise Conflict(
            f"The project {project!r} exists already, so nothing was added. "
            "Name a new one with --project, or remove this one with `keepwell erase --project NAME --whole project`."
        )
    made = managing.create(operator, project)
    click.echo(f"Filling {made.name} with the story of Fernway, an invented travel agency...", err=True)
    with in_workspace(found.id):
        fill(operator_of(made))

    if person := Person.objects.filter(email=LOCAL_OWNER, memberships__workspace=found).first():
        click.echo(f"Sign in, once, within 15 minutes: {links.sign_in_link(person)}")
    else:
        click.echo("For a sign-in link, run `keepwell accounts link EMAIL`.")
    click.echo(f"Then open {settings.PUBLIC_URL}{reverse('dashboard:overview', args=[found.name, made.name])}")
    click.echo("If the server is not running, start it with `keepwell up`.")
