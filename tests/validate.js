// Runs the Khronos validator on the GLB files that are named, and fails if any has an error.
const { validateBytes } = require("gltf-validator");
const { readFileSync } = require("fs");

for (const file of process.argv.slice(2)) {
  validateBytes(new Uint8Array(readFileSync(file))).then(({ issues }) => {
    console.log(`${file}: ${issues.numErrors} errors, ${issues.numWarnings} warnings`);
    issues.messages.filter((issue) => issue.severity === 0).slice(0, 5).forEach((issue) => console.log(issue));
    process.exitCode ||= Number(issues.numErrors > 0);
  });
}
