"""The `fill_credential` action, and what keeps other actions off the fields that it has filled."""

from cellwright_node.actions.handlers.context import ActionContext, handles
from cellwright_node.page.input.keys import MODIFIER_BITS, KeyCap
from cellwright_node.page.input.locate import Located
from cellwright_node.page.model.bridge import Needs
from cellwright_node.page.model.frames import DocumentGoneError, Element
from cellwright_wire.actions import FillCredential
from cellwright_wire.credentials import SECRET_PROTECTED
from cellwright_wire.results import STALE_REF

_HARMLESS_KEYS = {"Enter", "Tab", "Escape", *MODIFIER_BITS}


@handles(FillCredential)
async def fill_credential(context: ActionContext, action: FillCredential) -> None:
    field = await context.locate(action, Needs("text", enabled=True, point=True))
    document, site = field.element.document, await field.element.script.site_of()
    # A sandboxed document has its address's origin by one account, and none by the other.
    origin = site["origin"] if site["origin"] == field.frame.origin else "null"
    secret = await context.guard.fetch_secret(context, action, field, origin, site["isPasswordInput"])
    boxes = await field.element.script.code_boxes(len(secret.value)) if secret.kind == "totp" else []
    entries = zip(boxes, secret.value, strict=True) if boxes else [(field.element.id, secret.value)]
    try:
        await document.script.arm()
        for element, text in entries:
            await Element(document, element).script.fill_secret(text, origin, secret.kind)
    except DocumentGoneError:
        raise STALE_REF("The page changed before the field was filled. Take a snapshot.") from None
    context.sent = True


def require_unsealed(found: Located, keys: list[KeyCap]) -> None:
    if found.sealed and any(cap.key not in _HARMLESS_KEYS for cap in keys):
        raise SECRET_PROTECTED("This field holds a value from the vault. Fill it again, or press Enter or Tab.")


def require_no_paste(context: ActionContext, button: str) -> None:
    """On Linux the middle button pastes whatever was last selected, and no event of the page's can prevent the copy."""
    if button == "middle" and context.tab.redactor.guards:
        raise SECRET_PROTECTED("The middle button could paste a value from the vault. To open a link, use new_tab.")
