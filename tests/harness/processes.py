import psutil


def processes_naming(text):
    """Live processes with `text` in their command line."""
    found = psutil.process_iter(["cmdline", "status"])
    return [p for p in found if text in " ".join(p.info["cmdline"] or ()) and p.info["status"] != psutil.STATUS_ZOMBIE]


def browser_of(stack, session_id):
    """The main process of a session's browser, on a stack with the process runtime."""
    [browser] = [
        process
        for process in processes_naming(f"{stack.data}/node/browsers/{browser_id_of(stack, session_id)}/")
        if "--type=" not in " ".join(process.info["cmdline"]) and process.name() != "sh" and process.num_threads() > 1
    ]
    return browser


def browser_id_of(stack, session_id):
    journal = (stack.data / "node" / "sessions" / session_id / "journal").read_text()
    return journal.partition('"browser_id":"')[2].partition('"')[0]
