"""What can be checked of the Terraform code with no provider and no account."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import hcl2
import pytest
import yaml

from cellwright import Cellwright
from tests.harness.cluster import ROOT, Certificate, answers, new_workspace, start_part
from tests.harness.minio import running_minio
from tests.harness.ports import free_ports
from tests.harness.services import private_redis, require
from tests.harness.stack import COMMAND
from tests.harness.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

TERRAFORM = ROOT / "infra" / "terraform"
# These packages are generated from the providers' own schemas.
BINDINGS = {
    "cloudflare": "cdktn-provider-cloudflare==16.4.0",
    "digitalocean": "cdktf-cdktf-provider-digitalocean==13.14.1",
    "external": "cdktf-cdktf-provider-external==11.0.1",
    "random": "cdktf-cdktf-provider-random==12.0.1",
    "tls": "cdktf-cdktf-provider-tls==11.0.1",
}
META = {"for_each", "count", "depends_on", "lifecycle"}


def run(program, *arguments, **options):
    require(shutil.which(program), program)
    env = os.environ | {"CHECKPOINT_DISABLE": "1"}
    result = subprocess.run([program, *arguments], env=env, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def hosts_module(tmp_path):
    folder = shutil.copytree(TERRAFORM / "modules" / "hosts", tmp_path / "module")
    run("terraform", "init", cwd=folder)
    return folder


def test_format_lint_and_the_modules_own_tests(hosts_module):
    run("terraform", "fmt", "-check", "-diff", "-recursive", TERRAFORM)
    run("tflint", "--recursive", cwd=TERRAFORM)
    assert "0 failed" in run("terraform", "test", cwd=hosts_module)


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


def identity(certificate, secret, node=""):
    query = {"certificate": certificate.pem, "command": COMMAND[0], "secret": secret, "node": node}
    return json.loads(run(sys.executable, TERRAFORM / "identity.py", input=json.dumps(query)))


def test_a_real_stack_runs_from_the_rendered_settings(hosts_module, postgres, cell_image, site, tmp_path):
    api, node, kms = range(first := free_ports(3), first + 3)
    url, secret = f"http://127.0.0.1:{api}", """a "$secret" with \\ and `marks` in it"""
    certificates = {name: Certificate(tmp_path, name) for name in ("kms", "node-0")}
    pems = {name: {"certificate": made.pem, "private_key": made.key} for name, made in certificates.items()}
    with ExitStack() as held:
        bucket = held.enter_context(running_minio()).new_bucket()
        sockets = held.enter_context(tempfile.TemporaryDirectory())
        binding = json.dumps(["node-0", f"--endpoint=https://127.0.0.1:{node}", "--warm=1"])
        variables = {
            "release": {"url": "https://example.com/release.tar.gz", "sha256": "0" * 64},
            "public_url": url,
            "tunnel_token": "unused",
            "plane": {
                "database_url": postgres.new_database(),
                "redis_url": held.enter_context(private_redis()),
                "secret": secret,
                "metrics_token": "m",
                "settings": {"CELLWRIGHT_PORT": str(api), "AWS_EC2_METADATA_DISABLED": "true"},
            },
            "r2": {
                name.removeprefix("CELLWRIGHT_R2_").lower(): value for name, value in bucket.items() if "R2" in name
            },
            "kms": {
                **pems["kms"],
                **identity(certificates["kms"], secret),
                "url": f"https://127.0.0.1:{kms}",
                "token": "t" * 32,
                "passphrase": "p" * 16,
                "device": "/dev/x",
            },
            "nodes": {"node-0": pems["node-0"] | identity(certificates["node-0"], secret, binding)},
            "node_settings": {
                "CELLWRIGHT_ALLOW_NO_APPARMOR": "1",
                "CELLWRIGHT_ALLOW_EGRESS": '["localhost"]',
                "CELLWRIGHT_NODE_DIR": str(tmp_path / "node"),
                "CELLWRIGHT_SOCKET_DIR": sockets,
            },
        }
        (hosts_module / "terraform.tfvars.json").write_text(json.dumps(variables))
        run("terraform", "apply", "-auto-approve", cwd=hosts_module)
        rendered = json.loads(run("terraform", "output", "-json", "cloud_init", cwd=hosts_module))

        environments = {}
        for host, user_data in rendered.items():
            root = unpack(yaml.safe_load(user_data), tmp_path / "hosts" / host)
            run("bash", "-n", root / "usr/local/sbin/cellwright-install")
            verify_unit(root / "etc/systemd/system/cellwright.service")
            # Only the paths and the addresses to listen on differ from a real host's.
            moved = {"0.0.0.0": "127.0.0.1", ":8701": f":{node}", ":8702": f":{kms}", '"/': f'"{root}/'}
            lines = (root / "etc/cellwright/env").read_text().splitlines()
            for old, new in moved.items():
                lines = [line if "_DIR=" in line else line.replace(old, new) for line in lines]
            script = "set -a\n" + "\n".join(lines) + "\nenv -0"
            pairs = (entry.partition("=") for entry in run("sh", "-c", script).split("\0"))
            environments[host] = {
                name: value for name, _, value in pairs if name.startswith(("CELLWRIGHT_", "AWS_EC2"))
            }
        assert environments["api"]["CELLWRIGHT_SECRET"] == secret

        for host in ("kms", "api", "jobs", "node-0"):
            held.enter_context(
                closing(start_part(host.partition("-")[0], environments[host], tmp_path / f"{host}.log"))
            )
        eventually(lambda: answers(f"{url}/readyz"), 60)
        client = Cellwright(url, new_workspace(environments["jobs"])["api_key"])
        with client.sessions.create(site.page("<title>Deployed</title>")) as session:
            assert session.evaluate("document.title") == "Deployed"
        client.recordings.download(session.id, tmp_path / "recording.tar.gz")
        assert (tmp_path / "recording.tar.gz").read_bytes().startswith(b"\x1f\x8b")


def unpack(cloud_config, root):
    for file in cloud_config["write_files"]:
        path = root / file["path"].lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(file["content"])
    assert cloud_config["runcmd"][0][0] in [file["path"] for file in cloud_config["write_files"]]
    return root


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
