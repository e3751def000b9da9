// Prints each contract's creation and runtime code as JSON.
const fs = require("fs");
const solc = require("solc");

const read = (path) => ({ contents: fs.readFileSync(`${__dirname}/node_modules/${path}`, "utf8") });
const input = {
  language: "Solidity",
  sources: { "Contracts.sol": { content: fs.readFileSync(`${__dirname}/Contracts.sol`, "utf8") } },
  settings: {
    evmVersion: "cancun",
    optimizer: { enabled: true },
    outputSelection: { "Contracts.sol": { "*": ["evm.bytecode.object", "evm.deployedBytecode.object"] } },
  },
};
const output = JSON.parse(solc.compile(JSON.stringify(input), { import: read }));
const errors = (output.errors || []).filter((error) => error.severity === "error");
if (errors.length) throw new Error(errors.map((error) => error.formattedMessage).join("\n"));
console.log(JSON.stringify(output.contracts["Contracts.sol"]));
