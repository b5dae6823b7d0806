from cellwright_core.domains.profiles.labels import label_profile
from cellwright_core.domains.profiles.repository import LABEL_PROFILE
from cellwright_jobs.duties import Handles

DUTIES = [
    Handles(
        LABEL_PROFILE,
        lambda plane, subject: label_profile(plane.db, plane.storage, plane.signer, subject),
        on_copy=True,
    )
]
