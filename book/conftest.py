"""Lets nbval run MyST chapters, so that no .ipynb is committed."""

from functools import partial
from tempfile import TemporaryDirectory
from unittest import mock

import jupytext
from jupyter_client import KernelManager
from nbval.plugin import IPyNbFile


class Chapter(IPyNbFile):
    def collect(self):
        with mock.patch("nbval.plugin.nbformat") as reader:
            reader.read.return_value = jupytext.read(self.path)
            return list(super().collect())

    def setup(self):
        # A TCP port that is picked for the kernel can be taken, by a test that runs in
        # parallel, before the kernel binds it. A socket file can't.
        sockets = TemporaryDirectory()
        self.addfinalizer(sockets.cleanup)
        manager = partial(KernelManager, transport="ipc", ip=f"{sockets.name}/kernel")
        with mock.patch("nbval.kernel.KernelManager", manager):
            super().setup()


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".md" and "```{code-cell}" in file_path.read_text("utf-8"):
        return Chapter.from_parent(parent, path=file_path)
    return None
