"""The commit of roll-bench that is running."""

import json
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from rollbench.base.locations import ROOT

#: What decides a run. The docs and the published results do not, and the target `published` rewrites them.
_DECIDING = ("Snakefile", "config.yaml", "roll", "workflow")
_DIGITS = 12


def current_commit(root: Path = ROOT) -> str | None:
    """It ends in `-modified` if a checkout differs from it. None for a copy that git did not make."""
    # Without this test, git would answer for any repository that happens to hold the installation.
    if (root / ".git").exists():
        return _of_checkout(root)
    return _of_installation() if root.name == "packaged" else None


def _of_checkout(root: Path) -> str | None:
    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    with suppress(OSError, subprocess.CalledProcessError):  # A cluster's node may have no git.
        is_modified = git("status", "--porcelain", "--untracked-files=normal", "--", *_DECIDING)
        return git("rev-parse", "HEAD")[:_DIGITS] + ("-modified" if is_modified else "")
    return None


def _of_installation() -> str | None:
    """pip records it when it installs from a repository's URL."""
    with suppress(metadata.PackageNotFoundError, KeyError):
        origin = json.loads(metadata.distribution("roll-bench").read_text("direct_url.json") or "{}")
        return str(origin["vcs_info"]["commit_id"])[:_DIGITS]
    return None
