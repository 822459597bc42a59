// Carries out the orders of sdks.rs with the official TypeScript client.

const { createInterface } = require("node:readline");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main(setup) {
  let order, seen, started, version;
  const capabilities = setup.canAsk ? { elicitation: {} } : {};
  const client = new Client({ name: "test", version: "0" }, { capabilities });
  if (setup.canAsk) {
    client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
      seen.questions.push(params.message);
      return order.owner;
    });
  }
  const complaints = [];
  client.onerror = (error) => complaints.push(error.message);

  const transport = setup.url
    ? new StreamableHTTPClientTransport(new URL(setup.url))
    : new StdioClientTransport(setup.program);
  const setVersion = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (agreed) => setVersion?.(agreed) ?? (version = agreed);
  await client.connect(transport);

  function call(params) {
    const [control, steps] = [new AbortController(), []];
    const onprogress = ({ progress, total }) => steps.push([progress, total]);
    const outcome = client.callTool(params, undefined, { onprogress, signal: control.signal, timeout: 300_000 }).then(
      (result) => ({ result }),
      (error) => ({ error: error.message }),
    );
    return { control, steps, outcome };
  }

  for await (const line of createInterface({ input: process.stdin })) {
    order = JSON.parse(line);
    seen = { questions: [] };
    if (order.call) {
      Object.assign(seen, await call(order.call).outcome);
    } else if (order.start) {
      started = call(order.start);
    } else if (order.finish) {
      Object.assign(seen, await started.outcome);
    } else if (order.cancel) {
      started.control.abort();
    } else if (order.list) {
      Object.assign(seen, { version }, await client.listTools(), await client.listPrompts());
    }
    console.log(JSON.stringify({ ...seen, progress: started?.steps, complaints: complaints.splice(0) }));
  }
  await client.close();
}

main(JSON.parse(process.argv[2]));
