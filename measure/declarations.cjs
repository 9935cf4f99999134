#!/usr/bin/env node
// The top-level declarations of a TypeScript checkout as the compiler's parser sees them, as JSON on stdout:
// file -> [name, line, digest]. The digest is of the syntax tree, so comments, layout and `export` do not move it.
const { execFileSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");

/**
 * @param {ts.Node} node
 * @returns {string}
 */
function shape(node) {
  if (ts.isParenthesizedExpression(node)) return shape(node.expression);
  if (ts.isParenthesizedTypeNode(node)) return shape(node.type);
  if (node.kind === ts.SyntaxKind.ExportKeyword) return "";
  if (ts.isJsxText(node)) return node.text.trim().split(/\s+/).join(" ");
  let inside = "text" in node ? JSON.stringify(node.text) : "operator" in node ? String(node.operator) : "";
  ts.forEachChild(node, (child) => void (inside += shape(child)));
  return `${node.kind}(${inside})`;
}

/**
 * @param {ts.Statement} statement
 * @returns {[string, string][]} the name and shape of what it declares
 */
function declared(statement) {
  if (ts.isVariableStatement(statement)) {
    const { declarations, flags } = statement.declarationList;
    const keyword = flags & (ts.NodeFlags.Let | ts.NodeFlags.Const);
    return declarations.flatMap((it) => (ts.isIdentifier(it.name) ? [[it.name.text, keyword + shape(it)]] : []));
  }
  const { name } = /** @type {{ name?: ts.Node }} */ (statement);
  return name && ts.isIdentifier(name) && !ts.isModuleDeclaration(statement) ? [[name.text, shape(statement)]] : [];
}

const root = process.argv[2] ?? ".";
const listed = execFileSync("git", ["-C", root, "ls-files", "-z", "*.ts", "*.tsx", "*.mts"], { encoding: "utf8" });
/** @type {Record<string, [string, number, string][]>} */
const files = {};
for (const file of listed.split("\0").filter(Boolean)) {
  const source = ts.createSourceFile(file, fs.readFileSync(path.join(root, file), "utf8"), ts.ScriptTarget.Latest);
  files[file] = source.statements.flatMap((statement) => {
    const line = source.getLineAndCharacterOfPosition(statement.getStart(source)).line + 1;
    return declared(statement).map(([name, text]) => [name, line, createHash("sha1").update(text).digest("hex")]);
  });
}
process.stdout.write(JSON.stringify(files));
