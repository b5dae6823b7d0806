from cellwright_core.workflows.extensions.uploads import FORGET_EXTENSION, forget_extension
from cellwright_jobs.duties import Handles

DUTIES = [Handles(FORGET_EXTENSION, lambda plane, extension_id: plane.db.write(forget_extension, extension_id))]
