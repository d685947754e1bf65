#!/usr/bin/python3
"""Writes whyslow's tables of settings, events and codes into the JSON Schema and the manual.

With --check it writes nothing, and fails if a file is out of date. The rest of each file is edited by hand.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SCHEMA = ROOT / "packaging/whyslow.schema.json"
Json = dict[str, Any]


def ref(name: str) -> Json:
    return {"$ref": f"#/definitions/{name}"}


def one_or_more(item: Json, **keywords: int) -> Json:
    return {"anyOf": [item, {"type": "array", "items": item, **keywords}]}


def schema_of(setting: Json) -> Json:
    checks = json.loads(setting["schema"] or "{}")
    by_type: dict[str, Json] = {
        "measures": one_or_more(ref("measure_name"), minItems=1),
        "text": {"type": "string", **checks},
        "switch": {"type": "boolean"},
        "number": {"type": "integer", "minimum": 0, **checks},
        "duration": {"allOf": [ref("duration")]},
        "variables": {"type": "object", "propertyNames": ref("variable"), "additionalProperties": ref("scalar")},
        "processor": one_or_more(
            {"anyOf": [{"type": "integer", "minimum": 0}, {"pattern": "^x86-64-v[234]$", "type": "string"}]}
        ),
        "list": one_or_more({"type": "string", **checks}),
    }
    return {"description": setting["help"] + ".", **by_type[setting["type"]]}


def schema_text(tables: Json) -> str:
    schema = json.loads(SCHEMA.read_text())
    definitions = schema["definitions"]
    definitions["measure_name"] = {"enum": tables["measures"]}
    definitions["limit"]["anyOf"][1]["properties"] = {event["name"]: ref("event_limit") for event in tables["events"]}
    for setting in tables["settings"]:
        key = setting["key"]
        definitions[key] = schema_of(setting)
        for table in (schema, definitions["benchmark"]):
            table["properties"][key] = ref(key)
        for role in ("server", "client") if setting["in_role"] else ():
            definitions[role]["properties"][key] = ref("role_measure" if setting["type"] == "measures" else key)
    return json.dumps(schema, indent=2) + "\n"


def table(*rows: list[str]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def setting_row(setting: Json) -> list[str]:
    key = f"[`{setting['key']}`]({setting['page']})" if setting["page"] else f"`{setting['key']}`"
    flags = ", ".join(f"`{flag}`" for flag in (setting["flag"], setting["letter"]) if flag)
    return [key, flags, setting["default"], setting["help"]]


def event_row(event: Json) -> list[str]:
    limit = event["limit"]
    relative = f"{100 * limit['relative']:g}%" if limit else ""
    absolute = f" and {limit['absolute']:,}" if limit and limit["absolute"] else ""
    return [f"`{event['name']}`", event["unit"], relative + absolute, event["meaning"]]


def page_text(page: Path, tables: Json) -> str:
    parts = {
        "settings": table(["Key", "Flag", "Default", "Meaning"], *map(setting_row, tables["settings"])),
        "events": table(["Event", "Unit", "Default limit", "Meaning"], *map(event_row, tables["events"])),
    }
    for codes in ("error_codes", "warning_codes", "reason_codes"):
        parts[codes] = ", ".join(f"`{code}`" for code in tables[codes]) + "\n"
    marked = r"(<!-- Generated: (\w+) -->\n\n)(?:.+\n)*"
    return re.sub(marked, lambda found: found[1] + parts[found[2]], page.read_text())


def main() -> int:
    program = next(word for word in sys.argv[1:] if word != "--check")
    tables = json.loads(subprocess.run([program, "generate", "tables"], check=True, capture_output=True).stdout)
    texts = {SCHEMA: schema_text(tables)} | {page: page_text(page, tables) for page in ROOT.glob("docs/*.md")}
    stale = [file for file, text in texts.items() if file.read_text() != text]
    if "--check" in sys.argv:
        print("".join(f"{file.name} is out of date: run `make generate`\n" for file in stale), end="")
        return 1 if stale else 0
    for file in stale:
        file.write_text(texts[file])
    return 0


if __name__ == "__main__":
    sys.exit(main())
