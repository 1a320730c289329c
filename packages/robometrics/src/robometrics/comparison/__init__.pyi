from .records import Check as Check
from .records import Outcome as Outcome
from .records import PairedResult as PairedResult
from .records import Regression as Regression
from .statistical_gate import compare_paired as compare_paired
from .statistical_gate import compare_unpaired as compare_unpaired
