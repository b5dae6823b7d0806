import psutil


def processes_naming(text):
    """Live processes with `text` in their command line."""
    found = psutil.process_iter(["cmdline", "status", "num_threads"])
    return [p for p in found if text in " ".join(p.info["cmdline"] or ()) and p.info["status"] != psutil.STATUS_ZOMBIE]


def browser_of(stack, session_id):
    """The main process of a session's browser, on a stack with the process runtime."""
    family = processes_naming(f"{stack.data}/node/browsers/{browser_id_of(stack, session_id)}/")
    # Its helpers have a type, and the script that starts it has one thread.
    [browser] = [p for p in family if "--type=" not in " ".join(p.info["cmdline"]) and (p.info["num_threads"] or 0) > 1]
    return browser


def browser_id_of(stack, session_id):
    journal = (stack.data / "node" / "sessions" / session_id / "journal").read_text()
    return journal.partition('"browser_id":"')[2].partition('"')[0]
