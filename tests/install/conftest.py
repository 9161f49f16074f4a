import shutil

import pytest
from programs import BUILD, ROOT, Daemon, run


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """A repository of the checkout as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, names.split("\0")):
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=The checkout")
    return folder.as_uri()


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """What `cmake --install` gives, moved to another folder."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def daemon(prefix):
    with Daemon(program=prefix / "bin/physd") as started:
        yield started
