// How to run each real host offline, and what its tools are called.

import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { anthropic, chatCompletions, generateContent, responses } from "./model.mjs";
import { readJson, write } from "./world.mjs";

const installed = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
const PLATFORM = `${process.platform}-${process.arch}`;
const PROMPT = "Rename total to sum.";

export const claude = {
  id: "claude",
  title: "Claude Code",
  protocol: anthropic,
  cli: (world, ...args) => world.run(installed(`@anthropic-ai/claude-code-${PLATFORM}/claude`), args),
  configure({ env, model }) {
    Object.assign(env, { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" });
    Object.assign(env, { DISABLE_AUTOUPDATER: "1", DISABLE_TELEMETRY: "1", DISABLE_ERROR_REPORTING: "1" });
  },
  prompt: (world, options) => claude.cli(world, "-p", PROMPT, "--permission-mode", "acceptEdits", "--allowedTools", "Bash", ...options),
  mcp: (name, args) => ({ tool: `mcp__nexus__${name}`, args }),
  shell: (command) => ({ tool: "Bash", args: { command } }),
  edit: (file_path, old_string, new_string) => [
    { tool: "Read", args: { file_path } },
    { tool: "Edit", args: { file_path, old_string, new_string } },
  ],
  delegate: (subagent_type, prompt) => ({ tool: "Agent", args: { description: "Ask", prompt, subagent_type, run_in_background: false } }),
  fillContext: () => [{ ...claude.shell("echo filling"), full: true }],
};

export const codex = {
  id: "codex",
  title: "Codex",
  protocol: responses,
  program: installed("@openai/codex/bin/codex.js"),
  cli: (world, ...args) => world.run(codex.program, args),
  configure({ env, home, project, model }) {
    env.MOCK_KEY = "dummy";
    write(
      join(home, ".codex/config.toml"),
      `model = "gpt-6.2-sol"
model_provider = "mock"
check_for_update_on_startup = false
model_auto_compact_token_limit = 50000
analytics.enabled = false
feedback.enabled = false

[model_providers.mock]
name = "mock"
base_url = "${model.url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"

[projects."${project}"]
trust_level = "trusted"
`,
    );
  },
  prompt: (world, options) => codex.cli(world, "exec", ...(world.hasApprovedHooks ? [] : ["--dangerously-bypass-hook-trust"]), ...options, PROMPT),
  mcp: (tool, args) => ({ tool, namespace: "mcp__nexus", args }),
  shell: (cmd) => ({ tool: "exec_command", args: { cmd, login: false } }),
  edit: (path, from, to) => [{ tool: "apply_patch", args: patch(path, from, to) }],
  delegate: (agent_type, message) => ({ tool: "spawn_agent", namespace: "collaboration", args: { task_name: "ask", message, agent_type, fork_turns: "none" } }),
  wait: { tool: "wait_agent", namespace: "collaboration", args: {} },
  fillContext: () => [{ ...codex.shell("echo filling"), full: true }],
};

export const gemini = {
  id: "gemini",
  title: "Gemini CLI",
  protocol: generateContent,
  cli: (world, ...args) => world.run(installed(".bin/gemini"), args),
  configure({ env, home, project, model }) {
    Object.assign(env, { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: model.url });
    write(join(home, ".gemini/trustedFolders.json"), { [project]: "TRUST_FOLDER" });
    write(join(home, ".gemini/settings.json"), {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
    });
  },
  prompt: (world, options) => gemini.cli(world, "-m", "gemini-2.5-pro", "--approval-mode", "yolo", ...options, "-p", PROMPT),
  mcp: (name, args) => ({ tool: `mcp_nexus_${name}`, args }),
  shell: (command) => ({ tool: "run_shell_command", args: { command } }),
  edit: (file_path, old_string, new_string) => [{ tool: "replace", args: { file_path, instruction: "Rename", old_string, new_string } }],
  delegate: (agent_name, prompt) => ({ tool: "invoke_agent", args: { agent_name, prompt } }),
  report: (result) => ({ tool: "complete_task", args: { result } }),
  /** It compacts only at a user's message, so a hook of the test's own supplies a second one. */
  fillContext({ home, root }) {
    const [file, mark] = [join(home, ".gemini/settings.json"), join(root, "asked-again")];
    const settings = readJson(file);
    const command = `[ -e '${mark}' ] || { touch '${mark}'; echo '{"decision":"block","reason":"Go on."}'; }`;
    settings.hooks.AfterAgent = [{ hooks: [{ type: "command", command }] }];
    write(file, settings);
    return [gemini.shell("seq 5000"), { text: "Half done." }, { ...gemini.shell("echo filling"), full: true }];
  },
};

export const opencode = {
  id: "opencode",
  title: "OpenCode",
  protocol: chatCompletions,
  program: installed(`opencode-${PLATFORM}/bin/opencode`),
  cli: (world, ...args) => world.run(opencode.program, args),
  configure({ env, home, model }) {
    for (const name of ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"]) env[`OPENCODE_DISABLE_${name}`] = "1";
    env.npm_config_offline = "true";
    const limits = { limit: { context: 200000, output: 1000 } };
    const mock = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${model.url}/v1`, apiKey: "dummy" },
      models: { m: limits, other: limits, "gpt-5": limits },
    };
    const config = { share: "disabled", autoupdate: false, model: "mock/m", enabled_providers: ["mock"], provider: { mock } };
    write(join(home, ".config/opencode/opencode.json"), config);
  },
  prompt: (world, options) => world.run(opencode.program, ["run", "--dir", world.project, "--title", "Test", ...options], PROMPT),
  mcp: (name, args) => ({ tool: `nexus_${name}`, args }),
  shell: (command) => ({ tool: "bash", args: { command, description: "Run" } }),
  edit: (filePath, oldString, newString) => [
    { tool: "read", args: { filePath } },
    { tool: "edit", args: { filePath, oldString, newString } },
  ],
  delegate: (subagent_type, prompt) => ({ tool: "task", args: { description: "Ask", prompt, subagent_type } }),
  fillContext: () => [{ ...opencode.shell("echo filling"), full: true }],
};

/** Replaces one whole line. */
export function patch(path, from, to) {
  return `*** Begin Patch\n*** Update File: ${path}\n@@\n-${from}\n+${to}\n*** End Patch`;
}

export const HOSTS = [opencode, claude, codex, gemini];
