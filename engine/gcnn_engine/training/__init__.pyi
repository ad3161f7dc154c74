from .loop import Trainer as Trainer
from .settings import PAPER_PROTOCOL as PAPER_PROTOCOL
from .settings import Settings as Settings
from .snapshot import Snapshot as Snapshot
from .tasks import SignalClassification as SignalClassification
from .tasks import Task as Task
from .tasks import digits_task as digits_task
