"""Uses every service once, on a broker that is listened to, and packs what that left behind."""

import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from faults.provider import Provider
from stack import Stack, started
from wire import Connection, field

ROOT = Path(__file__).resolve().parents[2]
ROWS = 240
GOAL = "Which members renewed, and why?"
SERVICES = (
    "orchestrator approval llm-gateway sandbox-pool planning cleaning eda modeling interpretation analyst library"
)


def members() -> str:
    draw, lines = random.Random(1), ["member,visits,plan,renewed"]
    for number in range(ROWS):
        visits = draw.randrange(40)
        renewed = "yes" if draw.random() * 50 < visits + 5 else "no"
        lines.append(f"M-{1000 + number},{visits},{draw.choice(['basic', 'plus'])},{renewed}")
    return "\n".join(lines) + "\n"


def listen(connection: Connection, folder: Path) -> None:
    """Keeps the first message of each subject and type."""
    folder.mkdir()
    with suppress(OSError):
        while True:
            subject, _, body = connection.receive()
            _, direction, queue, *_ = subject.split(".")
            kind = field(body, "type") if b"\xa4type" in body else "plain"
            path = folder / f"{direction}.{'run' if direction == 'notice' else queue}.{kind}.msgpack"
            if not path.exists():
                path.write_bytes(body)


class User:
    def __init__(self, stack: Stack, folder: Path) -> None:
        self.stack, self.folder = stack, folder

    def text(self, *arguments: str) -> str:
        done = subprocess.run(
            [self.stack.assay, *arguments],
            cwd=self.folder,
            env=self.stack.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        return done.stdout if done.returncode == 0 else sys.exit(f"assay {' '.join(arguments)}: {done.stderr}")

    def __call__(self, *arguments: str) -> Any:
        return json.loads(self.text(*arguments, "--json"))

    def run(self, *options: str) -> str:
        return str(self("run", "members.csv", "--goal", GOAL, "--time-budget", "1", *options)["run_id"])

    def flags(self, *command: str) -> Iterator[tuple[str, list[str]]]:
        described = self.text(*command, "--help")
        yield " ".join(command), re.findall(r"^ +(?:-\w, )?(--[\w-]+)", described, re.MULTILINE)
        listed = described.partition("\nCommands:\n")[2].partition("\n\n")[0]
        for name in re.findall(r"^  (\w[\w-]*)", listed, re.MULTILINE):
            if name != "help":
                yield from self.flags(*command, name)


def work(assay: User) -> dict[str, Any]:
    assay("users", "add", "lead", "--role", "admin")
    assay("memory", "add", "A member renews within a month", "--team", "--importance", "pinned")
    assay("tools", "new", "tool")
    assay("tools", "publish", "tool")
    assay("tools", "enable", "concentration@1.0.0")
    published = assay.run("--model", "openai/scripted", "--yes", "--out", "run")
    waiting, cancelled = (assay.run("--pause", "plan", "--seed", seed, "--out", "draft") for seed in "12")
    for command in ("approvals", "claim", "release", "cancel"):
        assay(command, cancelled)
    assay("approvals")
    answer = assay("ask", "members.csv", "--sql", "SELECT plan, count(*) AS members FROM members GROUP BY 1 ORDER BY 1")
    readings = [
        ["runs"],
        *(["show", run] for run in (published, waiting, cancelled)),
        ["steps", published],
        ["conversations"],
        ["conversations", answer["conversation"]],
        ["datasets"],
        ["users", "list"],
        ["memory"],
        ["tools"],
    ]
    paths = json.loads((ROOT / "schemas/openapi.json").read_text())["paths"]
    return {
        "rows": ROWS,
        "waiting": waiting,
        "conversation": answer["conversation"],
        "readings": [{"command": [*command, "--json"], "gave": assay(*command)} for command in readings],
        "flags": dict(assay.flags()),
        "routes": {path: list(methods) for path, methods in paths.items()},
        "prompts": assay("prompts", "export", "prompts"),
    }


def copy_home(home: Path, copy: Path) -> None:
    shutil.copytree(home / "artifacts", copy / "artifacts")
    shutil.copy(home / "secret.key", copy)
    with closing(sqlite3.connect(home / "assay.db")) as database, closing(sqlite3.connect(copy / "assay.db")) as other:
        database.backup(other)


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
    return entry


def record(stack: Stack, folder: Path) -> None:
    assay, provider = User(stack, folder), Provider(0)
    version = assay.text("--version").split()[1]
    if (archive := ROOT / f"services/cli/tests/formats/{version}.tar.gz").exists():
        sys.exit(f"{archive.name} is recorded, and never changes; raise the version in Cargo.toml")
    stack.variables["OPENAI_BASE_URL"] = f"http://127.0.0.1:{provider.server_port}/v1"
    stack.start([stack.assay, "serve", *SERVICES.split()], "serving")
    heard = Connection(stack.broker, "assay.work.>", "assay.reply.>", "assay.notice.>")
    threading.Thread(target=listen, args=(heard, folder / "messages"), daemon=True).start()

    (folder / "members.csv").write_text(members())
    (folder / "said.json").write_text(json.dumps(work(assay), indent=1))
    (folder / "predicted.csv").write_text(assay.text("predict", "run", "members.csv"))
    copy_home(stack.home, folder / "home")
    with tarfile.open(folder / archive.name, "w:gz") as packed:
        for name in ("home", "run", "messages", "members.csv", "predicted.csv", "said.json"):
            packed.add(folder / name, name, filter=without_owner)
    archive.parent.mkdir(exist_ok=True)
    shutil.move(folder / archive.name, archive)
    print(f"Wrote {archive}.")


if __name__ == "__main__":
    with started(sys.argv[1]) as stack, tempfile.TemporaryDirectory() as folder:
        record(stack, Path(folder))
