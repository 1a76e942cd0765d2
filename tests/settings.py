"""The real settings, in a home folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["TAGSITE_HOME"] = tempfile.mkdtemp(prefix="tagsite-tests-")
# Tests run side by side, and thread pools that fight over the cores are very slow.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["TAGSITE_TEXT_ENCODER"] = "none"  # no download; the fixture `tiny_encoder` names one
atexit.register(shutil.rmtree, os.environ["TAGSITE_HOME"], ignore_errors=True)

from tagsite.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow on purpose
