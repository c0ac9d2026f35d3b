"""Prints the tables on language servers of docs/measurements.md. Exits with 1 if one falls short."""

import argparse
import sys

from tests.benchmarks.servers import changes, mistakes, refactors
from tests.benchmarks.servers.projects import PROJECTS
from tests.benchmarks.speed.timing import print_head, print_row

PARTS = {"mistakes": mistakes, "changes": changes, "refactors": refactors}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=list(PROJECTS))
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of cases")
    options, is_short = parser.parse_args(), False
    for name in options.parts:
        print_head(name.capitalize(), ["Project", *PARTS[name].COLUMNS])
        for project in map(PROJECTS.get, options.projects):
            cells, is_met = getattr(PARTS[name], name)(project, options.share)
            print_row([project.label, *cells])
            is_short |= not is_met
    sys.exit(is_short)


main()
