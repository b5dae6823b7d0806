"""What can be checked of the Terraform code with no provider and no account."""

import ast
import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import hcl2
import pytest

from tests.harness.cluster import ROOT
from tests.harness.deployment import SECRET, TERRAFORM, Deployment, copy_hosts_module, run
from tests.harness.services import require

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

# These packages are generated from the providers' own schemas.
BINDINGS = {
    "cloudflare": "cdktn-provider-cloudflare==16.4.0",
    "digitalocean": "cdktf-cdktf-provider-digitalocean==13.14.1",
    "external": "cdktf-cdktf-provider-external==11.0.1",
    "random": "cdktf-cdktf-provider-random==12.0.1",
    "tls": "cdktf-cdktf-provider-tls==11.0.1",
}
META = {"for_each", "count", "depends_on", "lifecycle"}


def test_format_lint_and_the_modules_own_tests(tmp_path):
    run("terraform", "fmt", "-check", "-diff", "-recursive", TERRAFORM)
    run("tflint", "--recursive", cwd=TERRAFORM)
    assert "0 failed" in run("terraform", "test", cwd=copy_hosts_module(tmp_path))


def test_every_resource_and_attribute_is_in_its_providers_schema(tmp_path):
    run(sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--target", tmp_path, *BINDINGS.values())

    @cache
    def classes(kind, name):
        provider, _, rest = name.partition("_")
        module = f"data_{name}" if kind == "data" else rest
        [file] = tmp_path.glob(f"*_provider_{provider}/{module}/__init__.py")
        found = {node.name: node for node in ast.parse(file.read_text()).body if isinstance(node, ast.ClassDef)}
        return found, next(name for name in found if not name.startswith("_"))

    def check(body, found, class_name):
        [init] = [node for node in found[class_name].body if getattr(node, "name", "") == "__init__"]
        known = {
            argument.arg: default for argument, default in zip(init.args.kwonlyargs, init.args.kw_defaults, strict=True)
        }
        given = {name: value for name, value in body.items() if not name.startswith("__") and name not in META}
        for dynamic in given.pop("dynamic", []):
            for name, block in dynamic.items():
                given[name.strip('"')] = given.get(name.strip('"'), []) + block["content"]
        assert set(given) <= set(known), class_name
        assert {name for name, default in known.items() if default is None} <= set(given), class_name
        for name, value in given.items():
            # The generator adds an A to a name that would clash with another.
            nested = f"{class_name.removesuffix('A')}{name.title().replace('_', '')}"
            for block in value if isinstance(value, list) else [value]:
                if isinstance(block, dict) and name != "query":  # That one is a free map.
                    check(block, found, nested)

    text = "\n".join(file.read_text() for file in TERRAFORM.glob("*.tf"))
    code, declared = hcl2.loads(text), {}
    for kind in ("resource", "data"):
        for entry in code[kind]:
            [(name, labelled)] = entry.items()
            [(label, body)] = labelled.items()
            found, main = classes(kind, name := name.strip('"'))
            check(body, found, main)
            address = "data." * (kind == "data") + f"{name}.{label.strip(chr(34))}"
            declared[address] = {getattr(node, "name", None) for node in found[main].body}
    assert len(declared) > 15

    types = "|".join(rf"{provider}(?:_\w+)?" for provider in BINDINGS)
    references = re.findall(rf"(?<![\w/.-])((?:data\.)?(?:{types})\.\w+)(?:\[[^\]]+\])?\.(\w+)", text)
    assert len(references) > 40
    assert [(address, name) for address, name in references if name not in declared.get(address, ())] == []
    assert set(re.findall(r"var\.(\w+)", text)) == {name.strip('"') for entry in code["variable"] for name in entry}
    assert set(re.findall(r"local\.(\w+)", text)) <= {name for block in code["locals"] for name in block}


def test_a_real_stack_runs_from_the_rendered_settings(postgres, cell_image, site, tmp_path):
    with ExitStack() as held:
        node_settings = {
            "CELLWRIGHT_ALLOW_NO_APPARMOR": "1",
            "CELLWRIGHT_NODE_DIR": str(tmp_path / "node"),
            "CELLWRIGHT_SOCKET_DIR": held.enter_context(tempfile.TemporaryDirectory()),
        }
        release = {"url": "https://example.com/release.tar.gz", "sha256": "0" * 64}
        deployment = Deployment(held, tmp_path, postgres, release, node_settings)
        for root in deployment.roots.values():
            run("bash", "-n", root / "usr/local/sbin/cellwright-install")
            for unit in root.glob("etc/systemd/system/*.service"):
                verify_unit(unit)
        assert deployment.environment("api")["CELLWRIGHT_SECRET"] == SECRET

        client = deployment.start("node-0")
        with client.sessions.create(site.page("<title>Deployed</title>")) as session:
            assert session.evaluate("document.title") == "Deployed"
        client.recordings.download(session.id, tmp_path / "recording.tar.gz")
        assert (tmp_path / "recording.tar.gz").read_bytes().startswith(b"\x1f\x8b")


def verify_unit(unit):
    unit.write_text(re.sub(r"ExecStart=\S+", "ExecStart=/bin/true", unit.read_text()))
    require(shutil.which("systemd-analyze"), "systemd-analyze")
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert [line for line in result.stderr.splitlines() if unit.name in line] == []


def test_compose_keeps_the_node_from_the_stores(tmp_path):
    shutil.copy(ROOT / "infra" / "compose" / "compose.yaml", tmp_path)
    run(Path(ROOT, "infra", "compose", "write-env"), cwd=tmp_path)
    services = json.loads(run("docker-compose", "config", "--format", "json", cwd=tmp_path))["services"]
    for store in ("postgres", "redis"):
        assert not set(services["node"]["networks"]) & set(services[store]["networks"])
    secrets = dict(line.split("=", 1) for line in (tmp_path / ".env").read_text().splitlines())
    held = {name for name, value in secrets.items() if value in json.dumps(services["node"])}
    assert held == {"CELLWRIGHT_NODE_CREDENTIAL"}
