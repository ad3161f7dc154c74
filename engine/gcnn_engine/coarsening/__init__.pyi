from . import planners as planners
from .hierarchy import MAX_LEVELS as MAX_LEVELS
from .hierarchy import coarsen as coarsen
from .hierarchy import tree_from_parents as tree_from_parents
from .methods import DEFAULT_METHOD as DEFAULT_METHOD
from .methods import METHODS as METHODS
from .methods import Method as Method
from .tree import Tree as Tree
