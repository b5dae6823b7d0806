"""Runs the unit tests of the TypeScript that needs neither a page nor a server."""

import subprocess
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def test_the_pure_typescript(tmp_path):
    bundle = ["--bundle", "--platform=node", "--format=esm", "--out-extension:.js=.mjs", f"--outdir={tmp_path}"]
    sources = sorted((HERE / "units").glob("*.test.mjs"))
    subprocess.run([ROOT / "node_modules/.bin/esbuild", *sources, *bundle, "--log-level=warning"], check=True)
    command = ["node", "--test", "--test-reporter=tap", *(source.name for source in sources)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "# pass 0\n" not in done.stdout
