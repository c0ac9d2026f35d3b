"""`ropewalk install`, `uninstall` and `doctor`. They load what they need only when they run."""

import sys
from collections.abc import Iterable

import click

from ropewalk.cli.setup_command import running_program
from ropewalk.cli.terminal import inert, one_line, print_json

_NAMES = ("claude", "opencode", "pi", "codex", "gemini", "nvim", "vscode")
_DONE = {"create": "created", "change": "changed", "delete": "deleted", "run": "ran"}

_dry_run = click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")


@click.command()
@click.argument("hosts", nargs=-1, type=click.Choice(_NAMES))
@_dry_run
@click.option("--build", is_flag=True, help="Build the VS Code extension with npm if need be.")
def install(hosts: tuple[str, ...], dry_run: bool, build: bool) -> None:
    """Put Ropewalk under an agent host's own tools, or into an editor, for this user.

    Without a name it takes the hosts that it finds. On a terminal it asks about each.
    """
    from ropewalk.hosts.install.table import HOSTS, is_found

    if hosts:
        return _change(hosts, installing=True, dry_run=dry_run, build=build)
    if not (found := list(filter(is_found, HOSTS))):
        raise click.ClickException(
            f"Found no agent host or editor on the PATH. Name one of: {', '.join(HOSTS)}. "
            "For any other, see `ropewalk setup --help`."
        )
    if sys.stdin.isatty() and sys.stdout.isatty() and not dry_run:
        found = [name for name in found if click.confirm(f"Connect {HOSTS[name].title}?", True)]
    return _change(found, installing=True, dry_run=dry_run, build=build)


@click.command()
@click.argument("hosts", nargs=-1, required=True, type=click.Choice(_NAMES))
@_dry_run
def uninstall(hosts: tuple[str, ...], dry_run: bool) -> None:
    """Take out of a host all that `install` put there. The history of edits stays."""
    _change(hosts, installing=False, dry_run=dry_run)


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def doctor(as_json: bool) -> None:
    """Say what is connected, what is not, and how to mend it. Exits with 1 if any is broken."""
    from ropewalk.hosts.install.health import check_daemon, check_host, check_servers
    from ropewalk.hosts.install.target import Ropewalk

    us = Ropewalk.running_as(running_program())
    findings = [check_daemon(), *(check_host(name, us) for name in _NAMES), *check_servers()]
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        for name, state, detail in findings:
            print(f"{inert(name):9} {state:15}{inert(detail)}".rstrip())
    sys.exit(any(finding.state == "broken" for finding in findings))


def _change(names: Iterable[str], *, installing: bool, dry_run: bool, build: bool = False) -> None:
    """Changes each host. One that fails does not stop the others."""
    from ropewalk.hosts.install.changes import plan_install, plan_uninstall
    from ropewalk.hosts.install.table import HOSTS
    from ropewalk.hosts.install.target import InstallError, Ropewalk
    from ropewalk.hosts.install.vscode import build_extension

    plan, has_failed = plan_install if installing else plan_uninstall, False
    for name in dict.fromkeys(names):
        host = HOSTS[name]
        try:
            targets = host.targets(Ropewalk.running_as(running_program()))
            if build and name == "vscode" and not dry_run:
                build_extension()
            changes = [each for target in targets for each in plan(target, ask_host=not dry_run)]
            is_news = any(change.verb for change in changes)
            already = ": connected already." if installing else ": nothing to remove."
            print(host.title + (":" if is_news else already), flush=True)
            for change in changes:
                if not dry_run:
                    change.make()
                if change.verb:
                    verb = f"would {change.verb}" if dry_run else _DONE[change.verb]
                    print(f"  {verb} {one_line(change.subject)}", flush=True)
            if installing and not dry_run:
                obstacles = [each for target in targets for each in target.obstacles()]
                for line in obstacles or [host.then] * is_news:
                    print(f"  {inert(line)}", flush=True)
        except (InstallError, OSError) as error:
            has_failed = True
            click.echo(f"Error: {host.title}: {inert(str(error))}", err=True)
    sys.exit(has_failed)
