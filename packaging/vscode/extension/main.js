const { spawnSync } = require("child_process");
const vscode = require("vscode");

function createDebugAdapterDescriptor(session) {
  // VS Code has the login shell's PATH, which lacks a virtual environment's commands.
  const command = session.configuration.heddle ?? "heddle";
  // VS Code would end the session without a word.
  const { error } = spawnSync(command, ["--version"]);
  if (error) {
    throw new Error(`Cannot run ${command} (${error.code}). Give its full path as "heddle" in launch.json.`);
  }
  return new vscode.DebugAdapterExecutable(command, ["debug", "--dap"]);
}

exports.activate = (context) => {
  const factory = { createDebugAdapterDescriptor };
  context.subscriptions.push(vscode.debug.registerDebugAdapterDescriptorFactory("heddle", factory));
};
