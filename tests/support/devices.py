"""Parameters for a test that runs on the emulator, and on a GPU where there is one."""

import pytest

from accforge.device.execution.gpus import find_gpus

GPU = pytest.param("gpu", marks=[pytest.mark.gpu, pytest.mark.skipif(not find_gpus(), reason="no NVIDIA GPU")])
DEVICES = ["emulator", GPU]
