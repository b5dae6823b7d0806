from contextlib import suppress

import psutil


def processes_naming(text):
    """Live processes with `text` in their command line."""
    found = psutil.process_iter(["cmdline", "status"])
    return [p for p in found if text in " ".join(p.info["cmdline"] or ()) and p.info["status"] != psutil.STATUS_ZOMBIE]


def browser_of(stack, session_id):
    """The main process of a session's browser, on a stack with the process runtime."""
    started = processes_naming(f"{stack.data}/node/browsers/{browser_id_of(stack, session_id)}/")
    family = {member for process in started for member in (process, *process.children(recursive=True))}
    [browser] = filter(_is_browser, family)
    return browser


def _is_browser(process):
    """Its helpers have a type, and the sandbox and the scripts that start it have one thread."""
    with suppress(psutil.NoSuchProcess):
        return process.num_threads() > 1 and "--type=" not in " ".join(process.cmdline())
    return False


def browser_id_of(stack, session_id):
    journal = (stack.data / "node" / "sessions" / session_id / "journal").read_text()
    return journal.partition('"browser_id":"')[2].partition('"')[0]
