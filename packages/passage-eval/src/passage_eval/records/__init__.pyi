from .graph import DEFAULT_WEIGHTS as DEFAULT_WEIGHTS
from .graph import GraphSpec as GraphSpec
from .graph import canonical_cost_model as canonical_cost_model
from .grids import Cell as Cell
from .grids import Cells as Cells
from .grids import Floats as Floats
from .grids import Mask as Mask
from .request import BudgetSpec as BudgetSpec
from .request import PlanRequest as PlanRequest
from .request import Task as Task
from .result import COUNTERS as COUNTERS
from .result import STAGES as STAGES
from .result import STATUSES as STATUSES
from .result import PlanResult as PlanResult
from .scene import DEFAULT_SEEDS as DEFAULT_SEEDS
from .scene import Planner as Planner
from .scene import PlannerOutput as PlannerOutput
from .scene import Scene as Scene

DEFAULT_RESULTS_ROOT: str
