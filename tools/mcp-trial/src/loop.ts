// An agent and a curator edit one post.

import assert from "node:assert/strict";
import type { Client } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { Annal } from "./annal.js";

export const SITE = "blog";

type Arguments = Record<string, unknown>;

const one = <T extends z.ZodType>(item: T) => z.tuple([item]);
const Text = one(z.object({ text: z.string() }));
const Found = z.object({ items: one(z.object({ address: z.string() })) });
const Read = z.object({ items: one(z.object({ digest: z.string(), data: z.object({ title: z.string() }) })) });
const Result = z.object({ outcome: z.string(), digest: z.string(), diff: z.unknown().optional() });
const Written = z.object({ committed: z.boolean(), cursor: z.string(), results: one(Result) });
const Stale = z.object({ code: z.literal("stale"), digest: z.string(), changes: z.unknown() });
const Change = z.object({ by: z.string(), kind: z.string(), digest: z.string(), diff: z.unknown() });
const Changes = z.object({ changes: one(Change) });

export async function agentLoop(client: Client, annal: Annal): Promise<void> {
  const text = async (operation: string, args: Arguments, isError = false) => {
    const result = await client.callTool({ name: `annal_${operation}`, arguments: args });
    const [{ text }] = Text.parse(result.content);
    assert.equal(result.isError ?? false, isError, text);
    return text;
  };
  const json = async <T>(shape: z.ZodType<T>, operation: string, args: Arguments) =>
    shape.parse(JSON.parse(await text(operation, { ...args, responseFormat: "detailed" })));

  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  for (const operation of ["context", "find", "read", "write", "publish", "changes"]) {
    assert.ok(tools.includes(`annal_${operation}`), `${operation} is not among ${tools}`);
  }
  assert.match(Text.parse((await client.readResource({ uri: "annal://ops" })).contents)[0].text, /post\.upsert/);
  assert.match(await text("context", { site: SITE }), /title/);

  const [{ address }] = (await json(Found, "find", { site: SITE, q: "release", limit: 1 })).items;
  const read = async () => (await json(Read, "read", { address, fields: "title" })).items[0];
  const retitle = (title: string, expect: string) => ({ ops: [{ op: "post.upsert", address, expect, data: { title } }] });
  const original = await read();
  assert.ok((await text("read", { address, digest: true })).includes(original.digest));

  const rehearsed = await json(Written, "write", { ...retitle("By the agent", original.digest), dryRun: true });
  assert.equal(rehearsed.committed, false);
  assert.deepEqual(rehearsed.results[0].diff, { title: { from: original.data.title, to: "By the agent" } });
  assert.deepEqual(await read(), original);

  const written = await json(Written, "write", retitle("By the agent", original.digest));
  const [{ digest }] = written.results;
  assert.deepEqual([written.committed, digest], [true, rehearsed.results[0].digest]);

  annal.run("--as", "maria", "write", JSON.stringify(retitle("By the curator", digest)));

  const refusal = Stale.parse(JSON.parse(await text("write", retitle("By both", digest), true)));
  assert.match(JSON.stringify(refusal.changes), /maria/);
  assert.match(JSON.stringify(refusal.changes), /By the curator/);

  const { changes } = await json(Changes, "changes", { since: written.cursor, diff: true });
  const diff = { title: { from: "By the agent", to: "By the curator" } };
  assert.deepEqual(changes, [{ by: "maria", kind: "post.updated", digest: refusal.digest, diff }]);

  assert.match(await text("write", retitle("By both", refusal.digest)), /updated/);
  assert.equal((await read()).data.title, "By both");
}
