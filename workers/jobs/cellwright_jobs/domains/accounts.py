from cellwright_core.accounts.links import MAIL_LINK, forget_expired_links, mail_link
from cellwright_core.accounts.web_sessions import forget_expired_sessions
from cellwright_jobs.duties import Every, Handles

DUTIES = [Handles(MAIL_LINK, mail_link), Every(3600, forget_expired_links), Every(3600, forget_expired_sessions)]
