"""Makes npm packages and Python wheels from release archives, beside the first of them.

Usage: python3 packaging/repack.py ARCHIVE...
"""

import base64
import hashlib
import io
import json
import re
import sys
import tarfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

NAME = "handrail"
SUMMARY = "Keeps coding agents out of trouble, on this machine and over SSH"
LICENCES = ["LICENSE", "THIRD-PARTY-NOTICES.md"]
EXECUTABLE, PLAIN = 0o755, 0o644


class Platform(NamedTuple):
    npm_os: str
    npm_cpu: str
    wheel_tag: str


PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", "manylinux_2_36_x86_64"),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64", "manylinux_2_36_aarch64"),
    "x86_64-apple-darwin": Platform("darwin", "x64", "macosx_10_12_x86_64"),
    "aarch64-apple-darwin": Platform("darwin", "arm64", "macosx_11_0_arm64"),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", "win_amd64"),
    "aarch64-pc-windows-msvc": Platform("win32", "arm64", "win_arm64"),
}


class Release:
    """The content of one archive that `scripts/package` made."""

    def __init__(self, path):
        name = re.fullmatch(rf"handrail-(.+)-({'|'.join(PLATFORMS)})\.(tar\.gz|zip)", path.name)
        if not name:
            sys.exit(f"{path} is not named like a release archive for a known platform")
        self.version = name[1]
        self.platform = PLATFORMS[name[2]]
        if name[3] == "zip":
            with zipfile.ZipFile(path) as archive:
                files = {member: archive.read(member) for member in archive.namelist()}
        else:
            with tarfile.open(path) as archive:
                files = {it.name: archive.extractfile(it).read() for it in archive if it.isfile()}
        self.files = {PurePosixPath(member).name: content for member, content in files.items()}
        suffix = ".exe" if self.platform.npm_os == "win32" else ""
        self.programs = [f"handrail{suffix}", f"handrail-mcp{suffix}"]

    def placed(self, names, folder, mode):
        """The named files as `{path: (content, mode)}`."""
        return {folder + name: (self.files[name], mode) for name in names}


def write_npm_package(folder, manifest, files):
    manifest = {**manifest, "description": SUMMARY, "license": "MIT"}
    files = {"package.json": (json.dumps(manifest, indent=2).encode(), PLAIN), **files}
    path = folder / f"{manifest['name']}-{manifest['version']}.tgz"
    with tarfile.open(path, "w:gz") as archive:
        for name, (content, mode) in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            member.mode = mode
            archive.addfile(member, io.BytesIO(content))
    print(path)


def npm_name(platform):
    return f"{NAME}-{platform.npm_os}-{platform.npm_cpu}"


def write_npm_binaries(folder, release):
    platform = release.platform
    manifest = {"name": npm_name(platform), "version": release.version, "os": [platform.npm_os], "cpu": [platform.npm_cpu]}
    if platform.npm_os == "linux":
        manifest["libc"] = ["glibc"]
    # Yarn would otherwise leave the executables in a zip file.
    manifest["preferUnplugged"] = True
    files = {**release.placed(release.programs, "bin/", EXECUTABLE), **release.placed(LICENCES, "", PLAIN)}
    write_npm_package(folder, manifest, files)


def write_npm_launcher(folder, releases):
    first = releases[0]
    manifest = {
        "name": NAME,
        "version": first.version,
        "type": "module",
        "bin": {"handrail": "handrail.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {npm_name(release.platform): release.version for release in releases},
    }
    launcher = (Path(__file__).parent / "npm/handrail.js").read_bytes()
    files = {"handrail.js": (launcher, EXECUTABLE), **first.placed(["README.md", "LICENSE"], "", PLAIN)}
    write_npm_package(folder, manifest, files)


def record_line(name, content):
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(folder, release):
    # Python spells 1.0.0-rc.1 as 1.0.0rc.1, and a hyphen would split the wheel's name.
    version = release.version.replace("-", "")
    stem = f"{NAME.replace('-', '_')}-{version}"
    tag = f"py3-none-{release.platform.wheel_tag}"
    info = f"{stem}.dist-info"
    headers = [
        "Metadata-Version: 2.4",
        f"Name: {NAME}",
        f"Version: {version}",
        f"Summary: {SUMMARY}",
        "License-Expression: MIT",
        *(f"License-File: {name}" for name in LICENCES),
        "Description-Content-Type: text/markdown",
    ]
    files = {
        **release.placed(release.programs, f"{stem}.data/scripts/", EXECUTABLE),
        **release.placed(LICENCES, f"{info}/licenses/", PLAIN),
        f"{info}/METADATA": ("\n".join(headers).encode() + b"\n\n" + release.files["README.md"], PLAIN),
        f"{info}/WHEEL": (f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(), PLAIN),
    }
    record = "".join(record_line(name, content) for name, (content, _) in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = (record.encode(), PLAIN)

    path = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, (content, mode) in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the mode counts.
            member.external_attr = (0o100000 | mode) << 16
            wheel.writestr(member, content, zipfile.ZIP_DEFLATED)
    print(path)


def main():
    archives = [Path(argument) for argument in sys.argv[1:]]
    if not archives:
        sys.exit(__doc__)
    releases = [Release(archive) for archive in archives]
    if len({release.version for release in releases}) > 1:
        sys.exit("the archives are of different versions")
    folder = archives[0].parent
    for release in releases:
        write_npm_binaries(folder, release)
        write_wheel(folder, release)
    write_npm_launcher(folder, releases)


if __name__ == "__main__":
    main()
