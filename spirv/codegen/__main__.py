"""Regenerates the built-in grammar from a SPIRV-Headers folder."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from .._grammar import parser, tables
from .._grammar.model import GrammarError, Model
from . import c_source, stubs

_PACKAGE = Path(__file__).parent.parent


def generate(headers: Path, vendors: Path | None = None) -> dict[str, str]:
    """The generated files' text, by their path in the project."""
    # pin.json carries what a folder may lack: the vendor list, and names withdrawn earlier.
    pin = json.loads((_PACKAGE / "codegen/pin.json").read_bytes())
    model = Model(vendors={int(n): (vendor, tool) for n, (vendor, tool) in pin["vendors"].items()})
    parser.extend(model, parser.folder_documents(headers))
    if vendors is not None:
        parser.extend(model, [parser.read_document(vendors)])
    stub = (_PACKAGE / "enums.pyi").read_text(encoding="utf-8")
    for kind, category, names in stubs.published_names(stub):
        model.keep_names(kind, category, names)
    for kind, names in pin["withdrawn"].items():
        model.keep_names(kind, "ValueEnum", names)
    pin = {
        "withdrawn": {k.name: k.withdrawn for k in model.kinds.values() if k.withdrawn},
        "vendors": model.vendors,
    }
    sources = c_source.files(model, tables.build(model))
    return {f"src/_spirv/generated/{name}": text for name, text in sources.items()} | {
        "spirv/enums.pyi": stubs.enum_stub(model),
        "spirv/codegen/pin.json": json.dumps(pin, indent=1, sort_keys=True) + "\n",
    }


def main() -> None:
    cli = argparse.ArgumentParser(prog="python -m spirv.codegen", description=__doc__)
    cli.add_argument("headers", type=Path, help="a SPIRV-Headers checkout or installation")
    cli.add_argument("--vendors", type=Path, help="spir-v.xml, if the folder lacks it")
    cli.add_argument("--output", type=Path, default=_PACKAGE.parent, help="the project's folder")
    cli.add_argument("--check", action="store_true", help="compare, and write nothing")
    arguments = cli.parse_args()
    try:
        generated = generate(arguments.headers, arguments.vendors)
    except (GrammarError, OSError) as error:
        cli.exit(1, f"{error}\n")
    for name, text in generated.items():
        path = arguments.output / name
        if not arguments.check:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        elif not path.exists() or path.read_bytes() != text.encode():
            cli.exit(1, f"{name} differs from what {arguments.headers} generates\n")


if __name__ == "__main__":
    main()
