import re
from concurrent.futures import ThreadPoolExecutor

import docker
import psutil
import pytest

from cellwright_plumbing.disk import paths_below
from tests.harness.cdp import RawCdp
from tests.harness.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500)]


def census(stack):
    """What must come back exactly, then what must come back nearly."""
    family = psutil.Process(stack.process.pid).children(recursive=True)
    node = stack.data / "node"
    mounts = [cell.attrs["Mounts"] for cell in docker.from_env(version="auto").containers.list(all=True, sparse=True)]
    # A pooled browser keeps the socket and the empty folders of each context number that it has used, of 16.
    kept = re.compile(r"(egress-.*\.sock|exchange/[1-9]\d*(/downloads|/uploads)?)$")
    paths = [path for root in (node, stack.sockets) for path in paths_below(root) if not kept.search(str(path))]
    exact = {
        "processes": len(family),
        "containers": sum(str(node) in str(mounted) for mounted in mounts),
        "files": sorted(re.sub(r"[0-9a-f]{12}|^\d+$", "ID", path.name) for path in paths),
        "Redis keys": {key for key in stack.redis.scan_iter() if b"ses_" in key or b"slots" in key or b"job" in key},
    }
    return (
        exact,
        sum(p.num_fds() for p in family),
        sum(p.memory_info().rss for p in family) / 2**20,
        stack.redis.dbsize(),
    )


def test_500_sessions_leave_nothing_behind(make_stack, cell_image, site):
    stack = make_stack(runtime="docker", warm=2, env={"CELLWRIGHT_REMEMBER_BURSTS_S": "5"})
    client, url = stack.sdk(), site.page("<button>Go</button><script>localStorage.n = 1</script>")

    def visit(number):
        session = client.sessions.create(url, tier="isolated" if number % 2 else "shared")
        session.click("button")
        if session.cdp_url:
            with RawCdp(session.cdp_url) as cdp:
                cdp.pages()
        session.close()

    def churn(count):
        with ThreadPoolExecutor(3) as threads:
            list(threads.map(visit, range(count)))
        eventually(lambda: not stack.sql("SELECT 1 FROM tasks WHERE subject LIKE '%ses_%'"), 120)
        eventually(lambda: len(list((stack.data / "node" / "browsers").iterdir())) == 3, 60)
        assert stack.sql("SELECT DISTINCT status FROM recordings") == [("stored",)]

    def at_rest():
        """With two warm cells, and a pooled one."""
        exact, *_ = taken = census(stack)
        assert (exact["containers"], exact["files"].count("downloads"), exact["Redis keys"]) == (3, 2, set())
        return taken

    churn(30)
    before = eventually(at_rest)
    churn(500)

    def back_at_baseline():
        exact, descriptors, megabytes, keys = census(stack)
        assert exact == before[0]
        # Pools of connections and threads fill to their bounds, and Python keeps memory that it has freed.
        assert descriptors <= before[1] + 20
        assert megabytes <= before[2] * 1.1
        assert keys <= before[3] + 5
        print(f"Before and after: {before[1:]}, {(descriptors, megabytes, keys)}")
        return True

    eventually(back_at_baseline, 60)
    assert "did not start" not in stack.log.read_text()
