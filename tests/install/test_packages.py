"""A fresh clone, built and packaged, and each way to install it. Nothing is installed on this machine."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.bot import has_sandbox
from support.driver import PROGRAM, ROOT, Whyslow, run
from support.repository import IDENTITY, result

UNCOMMON_LIBRARIES = ("libZydis", "libsimdjson", "libtomlplusplus", "libre2", "libfmt", "libmicrohttpd", "libdw")


def build_fresh_clone(folder):
    """Leaves `from source`, and the two packages in `packages`. The clone is of the files as they are now."""
    git = ["git", *IDENTITY, "--git-dir", folder / "origin", "--work-tree", ROOT]
    run("git", "init", "--quiet", "--bare", folder / "origin")
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--quiet", "-m", "All")
    clone = folder / "clone"
    run("git", "clone", "--quiet", (folder / "origin").as_uri(), clone)
    # With the flags of the build under test, ccache has every object already, as npm has every package.
    werror = re.search(r"WHYSLOW_WERROR:BOOL=(.*)", (PROGRAM.parent / "CMakeCache.txt").read_text())[1]
    settings = {"npm_config_offline": "true", "MAKEFLAGS": ""}
    run("make", "package", "INSTALL_PACKAGES=true", f"CMAKE_FLAGS=-DWHYSLOW_WERROR={werror}", cwd=clone, env=settings)
    run("cmake", "--install", clone / "build", "--prefix", folder / "from source")
    shutil.move(clone / "build/packages", folder)
    shutil.rmtree(clone)


def libraries_of(program):
    return {name: Path(path) for name, path in re.findall(r"(\S+) => (/.*) \(0x", run("ldd", program))}


class Installation:
    """Runs with the checkout hidden, and whatever else is named."""

    def __init__(self, prefix, repo, hidden=()):
        self.prefix = prefix
        self.program = prefix / "bin/whyslow"
        self.sandbox = ["--dev-bind", "/", "/"]
        for path in (ROOT, *hidden):
            self.sandbox += ["--tmpfs", path] if path.is_dir() else ["--ro-bind", "/dev/null", path.resolve()]
        self.bwrap = Whyslow(repo.path, {"WHYSLOW_CACHE_DIR": str(repo.path.parent / "cache")}, "bwrap")

    def __call__(self, *args, **options):
        return self.bwrap(*self.sandbox, self.program, *args, **options).stdout

    def count_regression(self):
        report = json.loads(self("compare", "main", "--format", "json", "--no-recheck", status=1))
        counted = result(report)
        assert report["engine"].startswith("whyslow") and counted["diff"]["rows"][0]["name"] == "validate"
        return counted["base"], counted["candidate"]

    def check_files(self, *files):
        common = ["bash-completion/completions/whyslow", "fish/vendor_completions.d/whyslow.fish"]
        common += ["whyslow/whyslow.schema.json", "doc/whyslow/docs/install.md"]
        assert [name for name in (*common, *files) if not (self.prefix / "share" / name).stat().st_size] == []

    def check_notices(self, *packages):
        notices = self.prefix / "share/doc/whyslow"
        listed = re.findall(r"(?m)^  (\S+) ", (notices / "copyright").read_text())
        assert {"libiberty-dev", "libcli11-dev", "libc6-dev", "preact", "uplot", *packages} <= set(listed)
        for name in listed:
            assert re.search("(?i)copyright", (notices / "licences" / name).read_text(errors="replace")), name
        assert "GNU GENERAL PUBLIC LICENSE" in (notices / "licences/common/GPL-2").read_text()


def owner_of(library):
    return run("dpkg-query", "--search", f"*/{library.parent.name}/{library.name}").split(":")[0]


def check_dependencies(deb, program):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    libraries = libraries_of(program)
    needed = [libraries[name] for name in re.findall(r"NEEDED.*\[(lib.*)\]", run("readelf", "--dynamic", program))]
    assert needed and {"git", *map(owner_of, needed)} <= {part.split()[0] for part in depends.split(",")}
    assert "valgrind" not in depends
    assert "Inst whyslow" in run("apt-get", "install", "--simulate", "--no-install-recommends", "--reinstall", deb)


def check_deb(folder, repo):
    (deb,) = folder.glob("packages/*.deb")
    run("dpkg-deb", "--extract", deb, folder / "root")
    installed = Installation(folder / "root/usr", repo)
    installed.check_files("man/man1/whyslow.1.gz", "zsh/vendor-completions/_whyslow")
    installed.check_notices()
    check_dependencies(deb, installed.program)
    return installed


def check_tarball(folder, repo):
    (tarball,) = folder.glob("packages/*.tar.gz")
    run("tar", "-xf", tarball, "-C", folder)
    prefix = (folder / tarball.name.removesuffix(".tar.gz")).rename(folder / "moved hère")
    uncommon = [path for name, path in libraries_of(PROGRAM).items() if name.startswith(UNCOMMON_LIBRARIES)]
    hidden = [*uncommon, *Path("/usr/bin").glob("valgrind*"), Path("/usr/libexec/valgrind")]
    installed = Installation(prefix, repo, hidden)
    installed.check_files("man/man1/whyslow.1", "zsh/site-functions/_whyslow")
    installed.check_notices(*map(owner_of, uncommon))
    left_to_the_machine = [path for path in libraries_of(installed.program).values() if prefix not in path.parents]
    assert set(map(owner_of, left_to_the_machine)) == {"libc6"}
    assert not list(prefix.rglob("libc.so*"))

    # The program's environment does not show where the installation is.
    seen = installed("record", "-o", folder / "profile", "--", "env")
    assert "TMPDIR" in seen and "moved" not in seen and "LD_LIBRARY_PATH" not in seen
    return installed


# One test, since a fixture would be built again by each of pytest's workers.
@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="packages are made on Debian and Ubuntu")
def test_every_installation_of_a_fresh_clone_gives_the_same_counts_with_the_checkout_gone(tmp_path, repo):
    if not has_sandbox():
        pytest.skip("bubblewrap cannot make a user namespace here")
    build_fresh_clone(tmp_path)
    repo.slow_down()
    from_source = Installation(tmp_path / "from source", repo)
    from_source.check_files("man/man1/whyslow.1")
    counts = from_source.count_regression()
    assert check_deb(tmp_path, repo).count_regression() == counts
    assert check_tarball(tmp_path, repo).count_regression() == counts
