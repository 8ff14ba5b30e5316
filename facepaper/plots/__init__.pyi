from . import faces as faces
from . import gabor as gabor
from . import method as method
from . import pose as pose
from . import pose_results as pose_results
from . import scores as scores
from . import style as style
from . import subspace as subspace
