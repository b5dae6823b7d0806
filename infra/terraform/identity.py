"""For Terraform's `external` source: a certificate's SHA-256 and, for a node, the credential that pins it."""

import hashlib
import json
import os
import ssl
import subprocess
import sys

query = json.load(sys.stdin)
answer = {"fingerprint": hashlib.sha256(ssl.PEM_cert_to_DER_cert(query["certificate"])).hexdigest()}
if query["node"]:
    arguments = ["admin", "node-credential", *json.loads(query["node"]), f"--fingerprint={answer['fingerprint']}"]
    environment = os.environ | {"CELLWRIGHT_SECRET": query["secret"]}
    answer["credential"] = subprocess.check_output([query["command"], *arguments], env=environment, text=True).strip()
json.dump(answer, sys.stdout)
