#!/usr/bin/python3
"""Writes the Godot add-on's table of messages from the protos, or checks that it is current."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from google.protobuf import descriptor_pb2 as pb

HERE = Path(__file__).resolve().parent
PROTOS = HERE.parent.parent / "proto"
SCHEMA = HERE / "addons/physd/api/schema.gd"
HEADER = """@tool
extends RefCounted
## The daemon's API as tables. generate_schema.py writes this file from the protos.
##
## A field is its number, its type and a label. The label is "plain" for a scalar that reads as
## zero when it is absent, and otherwise "optional", "repeated" or "map".
"""

# The scalars that the add-on's codec knows.
INTEGERS = {"int32", "uint32", "uint64", "sint32", "sint64"}
SCALARS = INTEGERS | {"double", "float", "bool", "string", "bytes"}

Field = pb.FieldDescriptorProto


def read_protos() -> list[pb.FileDescriptorProto]:
    names = sorted(str(path.relative_to(PROTOS)) for path in PROTOS.glob("physd/v1/*.proto"))
    with tempfile.NamedTemporaryFile() as out:
        command = ["protoc", "--include_imports", f"--descriptor_set_out={out.name}", *names]
        subprocess.run(command, cwd=PROTOS, check=True)
        return list(pb.FileDescriptorSet.FromString(out.read()).file)


def short(name: str) -> str:
    return name.removeprefix(".physd.v1.").removeprefix(".google.protobuf.")


def walk(
    messages: Iterable[pb.DescriptorProto], prefix: str = ""
) -> Iterator[tuple[str, pb.DescriptorProto]]:
    for message in messages:
        yield prefix + message.name, message
        yield from walk(message.nested_type, f"{prefix}{message.name}.")


def reachable(roots: list[str], messages: dict[str, pb.DescriptorProto]) -> set[str]:
    found: set[str] = set()
    while roots:
        name = roots.pop()
        if name in messages and name not in found:
            found.add(name)
            roots += [short(field.type_name) for field in messages[name].field]
    return found


def describe(field: Field, messages: dict[str, pb.DescriptorProto]) -> str:
    kind = short(field.type_name) or Field.Type.Name(field.type).removeprefix("TYPE_").lower()
    if not field.type_name and kind not in SCALARS:
        sys.exit(f"The field {field.name} is a {kind}, which the add-on's codec must learn first.")
    if field.label == Field.LABEL_REPEATED:
        label = "map" if kind in messages and messages[kind].options.map_entry else "repeated"
    else:
        label = "optional" if kind in messages or field.HasField("oneof_index") else "plain"
    return f'"{field.name}": [{field.number}, "{kind}", "{label}"]'


def table(name: str, groups: dict[str, list[str]]) -> str:
    lines = [f"\nconst {name} := {{"]
    for group, entries in sorted(groups.items()):
        lines += [f'\t"{group}": {{', *(f"\t\t{entry}," for entry in entries), "\t},"]
    return "\n".join([*lines, "}\n"])


def render(files: list[pb.FileDescriptorProto]) -> str:
    messages = dict(walk(message for file in files for message in file.message_type))
    # gRPC-Web has one request to a call.
    calls = [m for f in files for s in f.service for m in s.method if not m.client_streaming]
    roots = [short(name) for call in calls for name in (call.input_type, call.output_type)]
    fields = {
        name: [describe(field, messages) for field in messages[name].field]
        for name in reachable([*roots, "ErrorStatus"], messages)
    }
    enums = {
        enum.name: [f'"{value.name}": {value.number}' for value in enum.value]
        for file in files
        for enum in file.enum_type
    }
    methods = {
        call.name: [
            f'"request": "{short(call.input_type)}"',
            f'"response": "{short(call.output_type)}"',
            f'"streams": {str(call.server_streaming).lower()}',
        ]
        for call in calls
    }
    return HEADER + table("METHODS", methods) + table("ENUMS", enums) + table("MESSAGES", fields)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the file is out of date")
    check = parser.parse_args().check
    text = render(read_protos())
    if not check:
        SCHEMA.write_text(text)
    elif SCHEMA.read_text() != text:
        sys.exit(f"{SCHEMA} does not match the protos. Run {Path(__file__).resolve()}.")


if __name__ == "__main__":
    main()
