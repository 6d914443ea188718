"""Runs Schemathesis against a test's own server. `teams::serving` starts it, with the ids to use in FUZZ."""

import json
import os
import sys
import zlib
from typing import Any

import schemathesis
from schemathesis.cli import schemathesis as command

GIVEN = json.loads(os.environ["FUZZ"])
OWN_KEY = GIVEN["key"].split("_")[1]


@schemathesis.hook
def before_call(context: Any, case: Any, kwargs: Any) -> None:
    # The server may connect to an address, so it is never a generated one.
    if isinstance(case.body, dict) and isinstance(case.body.get("address"), str):
        case.body.update(GIVEN["addresses"][case.operation.path])

    # A generated id names nothing, so most requests get real ones. What the test itself relies on is never removed.
    parameters = case.path_parameters or {}
    removes = case.method.upper() == "DELETE" or case.operation.path.endswith(("/withdraw", "/supersede"))
    spared = [OWN_KEY, "ada", *(GIVEN["ids"].values() if removes else [])]
    draw = zlib.crc32(repr((parameters, case.query, case.body)).encode(errors="replace"))
    for name, value in parameters.items():
        if value in spared:
            parameters[name] = "0" * 16
        elif not removes and name in GIVEN["ids"] and draw % 4:
            parameters[name] = GIVEN["ids"][name]


CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"

command(
    [
        "run",
        f"{sys.argv[1]}/v1/openapi.json",
        f"--header=Authorization: Bearer {GIVEN['key']}",
        f"--checks={CHECKS}",
        "--phases=examples,fuzzing",
        "--max-examples=15",
        "--seed=1",
        "--generation-database=none",
        "--generation-with-security-parameters=false",
        "--max-redirects=0",
        "--request-timeout=60",
        "--suppress-health-check=all",
        "--warnings=off",
        "--no-shrink",
        "--no-color",
    ]
)
