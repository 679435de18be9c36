#!/bin/sh
# VS Code starts an adapter only from inside its extension.
exec heddle debug --dap
