"""The source tree as a stranger would get it, for tests that work outside the checkout."""

import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GIT_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_{field}": "Rigel" for role in ("AUTHOR", "COMMITTER")
       for field in ("NAME", "EMAIL")},
}


def git(*arguments: str | Path) -> str:
    return subprocess.run(["git", *arguments], cwd=ROOT, env=os.environ | GIT_SETTINGS, check=True,
                          stdout=subprocess.PIPE, text=True).stdout


def source_files() -> list[str]:
    """All that .gitignore allows, committed or not. The tree need not be a repository."""
    with tempfile.TemporaryDirectory() as empty:
        git("init", "--quiet", "--bare", empty)
        listing = git("--git-dir", empty, "--work-tree", ROOT, "ls-files", "-z", "--others",
                      "--exclude-standard")
    return listing.split("\0")[:-1]


def copy_to(folder: Path) -> None:
    """Makes a repository whose one commit is the tree as it stands."""
    git("init", "--quiet", "--initial-branch=main", folder)
    git("--git-dir", folder / ".git", "--work-tree", ROOT, "add", "--all")
    git("-C", folder, "commit", "--quiet", "--message=Copy")
    git("-C", folder, "checkout", "--quiet", ".")
