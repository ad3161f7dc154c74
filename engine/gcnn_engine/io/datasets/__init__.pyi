from .catalogue import DATA_SETS as DATA_SETS
from .citations import Citations as Citations
from .citations import planetoid as planetoid
from .digits import mnist as mnist
from .fetch import cache_folder as cache_folder
from .fetch import is_local as is_local
from .posts import Posts as Posts
from .posts import newsgroups as newsgroups
