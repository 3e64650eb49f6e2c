"""python3 -m pumice report|render|export DIR. Exits with 0, 1 if a file cannot be written, or 2 for bad input."""

from __future__ import annotations

import argparse
import sys

from .writing import Refusal


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pumice", description="Post-processing of pumice's results.")
    commands = parser.add_subparsers(dest="command", required=True)
    report = commands.add_parser("report", help="write DIR/report.html, and its plots into DIR/plots/")
    report.add_argument("folder", metavar="DIR", help="the folder of a run, a convergence study or a sweep")
    render = commands.add_parser("render", help="write pictures and a film, or a study's sheet, into DIR/render/")
    render.add_argument("folder", metavar="DIR", help="the folder of a run or a study")
    render.add_argument("parameters", metavar="NAME=VALUE", nargs="*", help="such as azimuth=30 or zoom=1.5")
    export = commands.add_parser("export", help="write the frames in another format into DIR/export/")
    export.add_argument("folder", metavar="DIR", help="the folder of a run")
    export.add_argument("--format", help="vdb, usd or obj")
    export.add_argument("--fields", help="for vdb: the grid's arrays, such as smoke,velocity")
    export.add_argument("--threshold", help="for vdb: the share of a field's largest value that counts as nothing")
    for command in (render, export):
        command.add_argument("--frames", help="N, FIRST:LAST or FIRST:LAST:STEP")
        command.add_argument("--views", help="some of grid,volume,particles,bodies,debris,surface,whitewater")
    return parser.parse_args()


def carry_out(command: str, **options: str) -> str:
    """Each command loads only its own libraries. Returns what it has to say."""
    if command == "export":
        from .export import export

        return f"Wrote {export(**options)}"
    if command == "render":
        from .render import render

        return render(**options)
    from .report import write_report

    page = write_report(**options)
    return f"Wrote {page}, and its plots as SVG and PDF in {page.parent / 'plots'}"


def main() -> int:
    arguments = read_arguments()
    try:
        print(carry_out(**vars(arguments)))
    except ModuleNotFoundError as error:
        remedy = "start it as `pumice render`" if error.name == "pumice_insitu" else "install it"
        print(f"{arguments.command} needs the Python module {error.name}; {remedy}", file=sys.stderr)
        return 2
    except Refusal as error:
        print(error, file=sys.stderr)
        return 2
    except OSError as error:
        print(f"{arguments.command} cannot write its files: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
