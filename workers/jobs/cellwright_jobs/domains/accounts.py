from cellwright_core.domains.accounts.links import MAIL_LINK, forget_expired_links, mail_link
from cellwright_core.workflows.accounts.web_sessions import forget_expired_sessions
from cellwright_jobs.duties import Every, Handles

DUTIES = [
    Handles(MAIL_LINK, lambda plane, subject: mail_link(plane.db, plane.signer, plane.settings, subject)),
    Every("forget_expired_links", 3600, lambda plane: forget_expired_links(plane.db)),
    Every("forget_expired_sessions", 3600, forget_expired_sessions),
]
