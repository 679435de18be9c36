"""The CPU's operators are no business of the program's modes or its autocasting."""

import torch

KEYS = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCPU).add(torch._C.DispatchKey.Python)


class isolated:
    def __enter__(self) -> None:
        self.guards = torch._C.DisableTorchFunction(), torch._C._ExcludeDispatchKeyGuard(KEYS)
        for guard in self.guards:
            guard.__enter__()

    def __exit__(self, *exception: object) -> None:
        for guard in reversed(self.guards):
            guard.__exit__(*exception)
