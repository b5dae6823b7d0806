"""Packs the TypeScript SDK, installs the tarball as a user would, and runs its Node tests against the real stack."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness.npm import install_sdk

ROOT = Path(__file__).parents[2]
FORM = """<title>Form</title><label>Name <input></label><select><option>A<option>B</select><input type=file>
<button onclick="out.textContent = 'Hello ' + document.querySelector('input').value; console.log('hi')">Go</button>
<p id=out></p>"""


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    install_sdk(folder)
    for name in ("sdk.test.mjs", "data.test.mjs", "usage.mts"):
        shutil.copy(Path(__file__).with_name(name), folder)
    return folder


def test_against_the_stack(project, stack, workspace, site):
    env = {
        "CELLWRIGHT_URL": f" {stack.url}/ ",
        "CELLWRIGHT_API_KEY": f"{workspace.api_key}\n",
        "ADMIN_KEY": workspace.admin_key,
        "FORM_URL": site.page(FORM),
    }
    assert "# pass 14\n" in run("node", "--test", "--test-reporter=tap", "sdk.test.mjs", cwd=project, env=env)


@pytest.mark.slow
def test_extracting_crawling_and_leaving_a_scope(project, stack, workspace, site):
    table = "<table><tr><th>Item<tr><td>%s</table>"
    env = {
        "CELLWRIGHT_URL": stack.url,
        "CELLWRIGHT_API_KEY": workspace.api_key,
        "ADMIN_KEY": workspace.admin_key,
        "LIST_URL": site.page(f"{table % 'Mug'}<a href={site.page(table % 'Jug')}>Next</a>"),
    }
    assert "# pass 2\n" in run("node", "--test", "--test-reporter=tap", "data.test.mjs", cwd=project, env=env)


def test_its_types_take_right_calls_and_refuse_wrong_ones(project):
    flags = ("--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext", "--target", "es2022")
    run(ROOT / "node_modules" / ".bin" / "tsc", *flags, "usage.mts", cwd=project)
