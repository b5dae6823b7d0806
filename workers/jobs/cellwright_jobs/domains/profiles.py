from cellwright_core.profiles.labels import label_profile
from cellwright_core.profiles.rows import LABEL_PROFILE
from cellwright_jobs.duties import Handles

DUTIES = [Handles(LABEL_PROFILE, label_profile, on_copy=True)]
