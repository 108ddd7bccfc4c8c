const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const settings = workspace.getConfiguration("tybec");
  const server = { command: settings.get("path"), args: ["lsp", ...settings.get("flags")] };
  const documentSelector = ["ty", "tirl"].map((language) => ({ language, scheme: "file" }));
  client = new LanguageClient("tybec", server, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
