// A scripted model on loopback, in the wire format of each host's provider.
//
// A step is {text} or {tool, args}. With `full`, it reports a context so full that the host compacts.
// With `status`, the request is refused. `before` runs when the step is asked for. Requests for a summary take no step.

import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";

export const SUMMARY = "The user asked for a change, and some of it is done.";

const events = (list) => list.map((it) => `event: ${it.type}\ndata: ${JSON.stringify(it)}\n\n`).join("");
const data = (list) => list.map((it) => `data: ${JSON.stringify(it)}\n\n`).join("");

export const anthropic = {
  isTurn: (url, body) => /^\/v1\/messages(\?|$)/.test(url) && body.tools?.length > 0,
  isSummary: (url, body) => JSON.stringify(body.messages?.slice(-2) ?? "").includes("<summary>"),
  summary: `<summary>${SUMMARY}</summary>`,
  reply({ text, tool, args, full }, id, url, { model }) {
    const usage = { input_tokens: full ? 990000 : 100, output_tokens: 1 };
    const [block, delta] = tool
      ? [
          { type: "tool_use", id: `toolu_${id}`, name: tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(args) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text },
        ];
    return events([
      { type: "message_start", message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage: { output_tokens: 5 } },
      { type: "message_stop" },
    ]);
  },
};

export const responses = {
  isTurn: (url) => url === "/v1/responses",
  isSummary: (url, body) => /compaction/i.test(JSON.stringify(body.input?.at(-1)?.content?.[0]?.text?.slice(0, 100) ?? "")),
  summary: SUMMARY,
  reply({ text, tool, namespace, args, full }, id) {
    const call = { call_id: `call_${id}`, name: tool };
    let item = { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
    if (typeof args === "string") item = { type: "custom_tool_call", ...call, input: args };
    else if (tool) item = { type: "function_call", ...call, namespace, arguments: JSON.stringify(args) };
    const tokens = full ? 60000 : 100;
    const usage = { input_tokens: tokens, output_tokens: 5, total_tokens: tokens + 5 };
    return events([
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: `resp_${id}`, usage } },
    ]);
  },
};

export const chatCompletions = {
  isTurn: (url, body) => body.tools?.length > 0,
  isSummary: (url, body) => url === "/v1/chat/completions" && !body.tools?.length,
  summary: SUMMARY,
  reply({ text, tool, args, full }, id) {
    const call = { index: 0, id: `call_${id}`, type: "function", function: { name: tool, arguments: JSON.stringify(args) } };
    const tokens = full ? 199500 : 100;
    const usage = { prompt_tokens: tokens, completion_tokens: 5, total_tokens: tokens + 5 };
    const chunks = data([
      { id: `chat_${id}`, choices: [{ index: 0, delta: { role: "assistant", ...(tool ? { tool_calls: [call] } : { content: text }) } }] },
      { id: `chat_${id}`, choices: [{ index: 0, delta: {}, finish_reason: tool ? "tool_calls" : "stop" }], usage },
    ]);
    return `${chunks}data: [DONE]\n\n`;
  },
};

export const generateContent = {
  isTurn: (url) => url.includes(":streamGenerateContent"),
  isSummary: (url, body) => url.includes(":generateContent") && JSON.stringify(body).includes("state_snapshot"),
  summary: `<state_snapshot>${SUMMARY}</state_snapshot>`,
  reply({ text, tool, args, full }, id, url) {
    const tokens = full ? 600000 : 100;
    const answer = {
      candidates: [{ content: { role: "model", parts: [tool ? { functionCall: { name: tool, args } } : { text }] }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 5, totalTokenCount: tokens + 5 },
      totalTokens: 100,
    };
    return url.includes("alt=sse") ? data([answer]) : JSON.stringify(answer);
  },
};

/** Every string of a request, as the model would read them. */
function strings(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(strings) : [];
}

/** `turns[n]` is the request that step n answered: {body, text, summaries}, the last being how many came before it. */
export async function startModel(protocol) {
  const model = { steps: [], turns: [], summaries: 0 };
  let count = 0;
  const server = createServer(async (request, response) => {
    const { url } = request;
    const body = JSON.parse((await readText(request)) || "{}");
    let step = { text: "ok" };
    if (protocol.isSummary(url, body)) {
      model.summaries += 1;
      step = { text: protocol.summary };
    } else if (request.method === "POST" && protocol.isTurn(url, body)) {
      const text = strings(body).join("\n");
      const scripted = typeof model.steps === "function" ? model.steps(text) : model.steps[model.turns.length];
      step = scripted ?? { text: "done" };
      model.turns.push({ body, text, summaries: model.summaries });
      await step.before?.();
    }
    if (step.status) {
      response.writeHead(step.status, { "content-type": "application/json", "retry-after-ms": "10" });
      return response.end(JSON.stringify({ error: { message: `Refused with ${step.status}` } }));
    }
    const reply = protocol.reply(step, (count += 1), url, body);
    response.writeHead(200, { "content-type": reply.startsWith("{") ? "application/json" : "text/event-stream" });
    response.end(reply);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  model.url = `http://127.0.0.1:${server.address().port}`;
  model.stop = () => server.close().closeAllConnections();
  return model;
}
