from cellwright_core.workflows.workspaces.deletion import WIND_UP, wind_up
from cellwright_jobs.duties import Handles

DUTIES = [Handles(WIND_UP, wind_up)]
