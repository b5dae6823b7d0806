"""Writes the hosts that `block_trackers` blocks: `python scripts/update_trackers.py easyprivacy.txt`.

A proxy sees hosts and not paths, so only EasyPrivacy's rules for a whole host are kept.
"""

import re
import sys
from pathlib import Path

TARGET = Path(__file__).parent.parent / "workers" / "node" / "cellwright_node" / "browsers" / "egress" / "trackers.txt"
CREDIT = """\
# Hosts from EasyPrivacy, by the EasyList authors (https://easylist.to/), under CC BY-SA 3.0.
# This is an extract, made by scripts/update_trackers.py. Each line covers its subdomains too.
"""
WHOLE_HOST = re.compile(r"\|\|([a-z0-9-]+(?:\.[a-z0-9-]+)+)\^(?:\$([a-z,-]+))?")


def main(source: Path) -> None:
    hosts, aliases = set(), False
    for line in source.read_text().splitlines():
        if line.startswith("! ***"):
            # Sites also serve their sign-up forms and links from these aliases of marketing services.
            aliases = "_cname_" in line
        rule = WHOLE_HOST.fullmatch(line)
        if rule and not aliases and (rule[2] in (None, "third-party") or "script" in rule[2].split(",")):
            hosts.add(rule[1])
    TARGET.write_text(CREDIT + "".join(f"{host}\n" for host in sorted(hosts)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
