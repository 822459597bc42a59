"""The parts of .ci/darwin that read and write Apple's file formats."""

import plistlib
import shutil
import struct
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path

MACH_O_64, ARM64, EXECUTABLE = 0xFEEDFACF, 0x0100000C, 2

# Each permission's usage description, and the entitlement without which macOS never asks for it.
PERMISSIONS = {
    "NSCalendarsFullAccessUsageDescription": "personal-information.calendars",
    "NSRemindersFullAccessUsageDescription": "personal-information.calendars",
    "NSContactsUsageDescription": "personal-information.addressbook",
    "NSAppleEventsUsageDescription": "automation.apple-events",
}

# What install runs, reduced to the answers that it needs. codesign keeps the entitlements that it is given.
STAND_INS = {
    "id": "echo 501",
    "dscl": "echo 'owner 501'",
    "launchctl": '[ "$1" != print ]',
    "tailscale": "echo '{}'",
    "codesign": 'for word; do [ "$last" != --entitlements ] || /bin/cp "$word" "$HOME/signed.plist"; last=$word; done',
}


def write_stubs(folder: str, zig: str) -> None:
    """Writes a text stub for each system library, in place of Apple's SDK."""
    libraries = tomllib.loads(
        Path(__file__).with_name("darwin_symbols.toml").read_text()
    )
    for name, symbols in libraries.items():
        if name.startswith("lib"):
            path, installed = (
                Path(folder, name.split(".")[0] + ".tbd"),
                f"/usr/lib/{name}.dylib",
            )
        else:
            path = Path(folder, f"{name}.framework", f"{name}.tbd")
            installed = f"/System/Library/Frameworks/{name}.framework/{name}"
        exports = ", ".join(f"_{symbol}" for symbol in symbols.split())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: '{installed}'\n"
            f"exports:\n  - targets: [ arm64-macos ]\n    symbols: [ {exports} ]\n...\n"
        )
    for name in ("libSystem", "libc", "libm"):
        shutil.copy(
            Path(zig, "lib/libc/darwin/libSystem.tbd"), Path(folder, f"{name}.tbd")
        )


def check_program(program: str, nm: str) -> None:
    """The link gave an arm64 program that uses the frameworks and can catch their exceptions."""
    with open(program, "rb") as file:
        magic, processor, _, kind = struct.unpack("<4I", file.read(16))
    expect(
        (magic, processor, kind) == (MACH_O_64, ARM64, EXECUTABLE),
        "not an arm64 Mach-O program",
    )
    imports = subprocess.check_output([nm, "-u", program], text=True).split()
    for symbol in (
        "___objc_personality_v0",
        "_EKEventStoreChangedNotification",
        "_CNContactStoreDidChangeNotification",
        "_AEDeterminePermissionToAutomateTarget",
    ):
        expect(symbol in imports, f"the program does not import {symbol}")
    expect(
        "_CNContactNoteKey" not in imports,
        "fetching contact notes needs Apple's approval",
    )


def check_bundle(homeport: str) -> None:
    """Installs into a temporary home, and reads the result with a second property list parser."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for name, script in STAND_INS.items():
            (home / name).write_text(f"#!/bin/sh\n{script}\n")
            (home / name).chmod(0o700)
        state = home / "Library/Application Support/homeport"
        subprocess.check_output(
            [
                Path(homeport).resolve(),
                "install",
                "--system",
                "macos",
                "--identity",
                "Test",
            ],
            env={"HOME": folder, "PATH": folder, "HOMEPORT_HOME": str(state)},
        )
        contents = home / "Applications/Homeport.app/Contents"
        info = plistlib.loads((contents / "Info.plist").read_bytes())
        entitlements = plistlib.loads((home / "signed.plist").read_bytes())
        agent = plistlib.loads(
            (home / "Library/LaunchAgents/dev.homeport.bridge.plist").read_bytes()
        )
        program = contents / "MacOS" / info["CFBundleExecutable"]
        expect(
            program.is_file(), "Info.plist names a program that is not in the bundle"
        )
        expect(
            agent["ProgramArguments"] == [str(program)],
            "the agent runs another program",
        )
        expect(
            agent["Label"] == info["CFBundleIdentifier"] == "dev.homeport.bridge",
            "wrong identifier",
        )
        expect(
            all(info.get(key) for key in PERMISSIONS), "a usage description is missing"
        )
        needed = {f"com.apple.security.{name}": True for name in PERMISSIONS.values()}
        expect(entitlements == needed, f"the entitlements are {entitlements}")


def expect(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(f"darwin: {otherwise}")


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {
        "stubs": write_stubs,
        "program": check_program,
        "bundle": check_bundle,
    }
    commands[sys.argv[1]](*sys.argv[2:])
