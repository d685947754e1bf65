"""Gathers the licences of all that a package holds, from the packages that are installed here."""

import json
import platform
import re
import shutil
import sys
from pathlib import Path

from system import Package

TEXT = """\
whyslow
=======

{licence}
Others' work
============

The notice of each is licences/NAME. The full texts that the notices refer to are in licences/common/.

Bundled into the HTML pages, from the npm packages of these names and versions:

{bundled}

The rest is unchanged from {system}. `apt-get source SOURCE=VERSION` fetches the source of each there.
Whoever passes this package on must also offer the source of all below that is under the GPL or LGPL.

Compiled or linked in, from headers and static libraries:

{embedded}
"""


def bundled_libraries(build: Path) -> list[Path]:
    """The folders of the npm packages that web/bundle.js put into the pages."""
    return [build / "web/node_modules" / name for name in (build / "web/bundled.txt").read_text().split()]


def copy_notice(package: Package, folder: Path) -> None:
    notice = Path("/usr/share/doc", package.name, "copyright")
    if not notice.exists():
        sys.exit(f"{notice} is missing. Reinstall {package.name}, with no path-exclude for it in /etc/dpkg.")
    shutil.copyfile(notice, folder / package.name)
    for name in re.findall(r"common-licenses/([\w.-]*\w)", notice.read_text(errors="replace")):
        if (text := Path("/usr/share/common-licenses", name)).exists():
            shutil.copyfile(text, folder / "common" / name)


def listing(packages: set[Package]) -> str:
    return "\n".join(f"  {package.name:28}{package.source}={package.source_version}" for package in sorted(packages))


def write_notices(prefix: Path, build: Path, embedded: set[Package], carried: set[Package]) -> None:
    docs = prefix / "share/doc/whyslow"
    (docs / "licences/common").mkdir(parents=True)
    for package in embedded | carried:
        copy_notice(package, docs / "licences")
    bundled = []
    for library in bundled_libraries(build):
        shutil.copyfile(library / "LICENSE", docs / "licences" / library.name)
        bundled.append(f"  {library.name:28}{json.loads((library / 'package.json').read_text())['version']}")
    text = TEXT.format(
        licence=(docs / "LICENSE").read_text(),
        bundled="\n".join(bundled),
        system=platform.freedesktop_os_release()["PRETTY_NAME"],
        embedded=listing(embedded),
    )
    if carried:
        text += f"\nCarried in libexec/whyslow/lib :\n\n{listing(carried)}\n"
    (docs / "copyright").write_text(text)
