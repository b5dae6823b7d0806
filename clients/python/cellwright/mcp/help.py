"""The tool that asks a person for help."""

from cellwright.help_text import render_help
from cellwright.mcp.tools import PERSON_WAIT_S, Context, Failure, Reply, SessionTool
from cellwright_wire.ids import is_id


class AskPerson(SessionTool):
    """Ask a person to take over, as for a login, and wait."""

    name = "ask_person"
    message: str

    async def run(self, context: Context) -> Reply:
        session, message = self.handle(context), " ".join(self.message.split())
        waiting = session.wait_for_help if is_id(message) else session.ask_for_help
        request = await waiting(message, timeout_s=PERSON_WAIT_S)
        if request.status == "pending":
            return [f'{render_help(request)} To keep waiting, call this again with message="{request.id}".']
        return [render_help(request) if request.status == "done" else Failure(render_help(request))]
