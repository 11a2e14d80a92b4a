"""A declaration that does not compile stops every source that includes it, whether or not that names it.

So before an object is spared, each changed header is compiled by itself with the object's flags. That is a probe.
Its result serves all the objects that have the same compiler and warnings.
"""

from __future__ import annotations

import os

from opforge import atomic
from opforge.launcher import Unsure, dependencies, files
from opforge.launcher.command import Compile
from opforge.launcher.flags import SEARCHED
from opforge.launcher.outline import operator_header
from opforge.launcher.programs import output_of
from opforge.launcher.state import State
from opforge.launcher.toolchain import Toolchain

# These flags do not decide whether a declaration that is never emitted compiles.
_IMMATERIAL = ("-O", "-m", "-g", "-M")
# Some of PyTorch's templates, such as Operator.h, use the types of these headers without including them.
_BASIC = (
    *("/c10/core/Scalar.h", "/c10/core/SymIntArrayRef.h", "/c10/core/TensorOptions.h"),
    *("/c10/util/OptionalArrayRef.h", "/ATen/core/ATen_fwd.h", "/ATen/core/TensorBody.h"),
)


class Prober:
    def __init__(
        self,
        state: State,
        command: Compile,
        toolchain: Toolchain,
        inputs: dict[str, files.Version],
        pragmas: list[str],
        precompiled_inputs: list[str],
    ) -> None:
        """`inputs` are the object's, as they are now."""
        self._state, self._command, self._toolchain = state, command, toolchain
        self._inputs, self._pragmas, self._precompiled_inputs = inputs, pragmas, precompiled_inputs

    def require(self, headers: tuple[str, ...]) -> None:
        """Raises Unsure unless a source that holds only these headers compiles."""
        if self._compiles(headers):
            return
        prelude = self._prelude(headers)
        if not prelude or not self._compiles((*prelude, *headers)):
            raise Unsure(f"a source that includes only {' and '.join(headers)} does not compile")

    def _prelude(self, headers: tuple[str, ...]) -> list[str]:
        """Returns those of the basic headers that the object's source has read before any of these."""
        # The header of a new operator stands last among the inputs, but is read among its like.
        # Every operator has an _ops.h, so only those are like one. They come after what `ops/NAME.h` includes.
        like = "_ops.h" if all(header.endswith("_ops.h") for header in headers) else ".h"
        found = []
        for path in self._inputs:
            if path in headers or (operator_header(path) and path.endswith(like)):
                break
            if (os.sep + path).endswith(_BASIC):
                found.append(path)
        # TensorBody.h comes last, since it includes headers of operators.
        return sorted(found, key=lambda path: (path.endswith("TensorBody.h"), path))

    def _compiles(self, headers: tuple[str, ...]) -> bool:
        key = self._key(headers)
        compiles = self._known(key)
        if compiles is None:
            # The other jobs of the build wait for this one's result.
            with self._state.open_mark("locks", key, "ab") as mark:
                atomic.lock(mark.fileno())
                compiles = self._known(key)
                if compiles is None:
                    compiles, read = self._probe(headers)
                    self._state.store("probes", key, (compiles, read))
        return compiles

    def _key(self, headers: tuple[str, ...]) -> bytes:
        command = self._command
        flags = [flag for flag in command.flags if not flag.startswith(_IMMATERIAL)]
        # A compiler gives no warnings for a header that it finds through -isystem.
        folders = [self._spelling(header)[0] for header in headers]
        found_through = [[flag for flag in SEARCHED if folder in command.values[flag]] for folder in folders]
        parts: list[object] = [self._toolchain.programs, flags, command.nvcc_options, command.forced_includes]
        parts += self._pragmas, found_through
        return files.digest(os.fsencode(repr([*parts, os.getcwd(), headers])))

    def _known(self, key: bytes) -> bool | None:
        """A result holds while the files that its probe read are the same."""
        stored = self._state.load("probes", key)
        if stored is None:
            return None
        compiles, read = stored
        for path, digest in read.items():
            version = self._inputs.get(path)
            if version and version[1] != digest:
                return None
        return bool(compiles)

    def _probe(self, headers: tuple[str, ...]) -> tuple[bool, dict[str, bytes]]:
        """Returns whether it compiles, and the digests of the files on which that rests."""
        command = self._command
        lines = [f"#pragma GCC diagnostic {pragma}" for pragma in self._pragmas]
        lines += [f"#include {self._spelling(header)[1]}" for header in headers]
        scratch = [
            self._state.new_scratch_file(suffix)
            for suffix in (os.path.splitext(command.source)[1], ".o", ".d")
        ]
        try:
            atomic.create(scratch[0], os.fsencode("\n".join(lines) + "\n"))
            arguments = command.for_another_source(*scratch)
            status, _ = output_of([self._toolchain.program, *arguments], command.environment)
            if status < 0:
                raise Unsure(f"the probe of {headers[0]} was killed")
            if status:
                return False, {path: digest for path, (_, digest) in self._inputs.items()}
            _, listed = dependencies.parse(files.read(scratch[2])[0])
        finally:
            for path in scratch:
                files.remove(path)
        read = {os.path.abspath(path) for path in (*listed, *self._precompiled_inputs)}
        digests = {
            path: digest for path, (_, digest) in self._inputs.items() if os.path.abspath(path) in read
        }
        if any(header not in digests for header in headers):
            # Its name has led to another file.
            return False, {header: self._inputs[header][1] for header in headers}
        for path, digest in digests.items():
            if files.stamp_at(path) != self._inputs[path][0] and files.version_of(path)[0][1] != digest:
                raise Unsure(f"{path} is being changed")
        return True, digests

    def _spelling(self, header: str) -> tuple[str, str]:
        """Returns the folder of the search path that holds the header, and the name to include it by."""
        path = os.path.abspath(header)
        found = []
        for folder in self._command.search_path:
            name = path.removeprefix(os.path.abspath(folder) + os.sep)
            if name != path:
                # A bare name, such as Functions.h, may mean another file.
                found.append((os.sep not in name, len(name), folder, f"<{name}>"))
        return min(found)[2:] if found else ("", f'"{path}"')
