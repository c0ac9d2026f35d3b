// The `io` of a Link, for hosts that give their plugins Node's modules.
import { execFile } from "node:child_process";
import { Agent, request } from "node:http";

const agent = new Agent({ keepAlive: true });

export function nodeIo(tell) {
  return { post, run, tell, home: () => process.env.ROPEWALK_HOME };
}

/** What every request says about its caller. */
export function caller(agent, session, root, id, tool) {
  return { agent, session, roots: [root], id: id?.slice(-120), tool };
}

function post(socketPath, path, body, milliseconds) {
  const headers = { "content-length": Buffer.byteLength(body) };
  let timer;
  return new Promise((resolve, reject) => {
    const sent = request({ socketPath, path, headers, method: "POST", agent }, (reply) => {
      const chunks = [];
      reply.on("data", (chunk) => chunks.push(chunk));
      reply.on("end", () =>
        resolve({ status: reply.statusCode, text: `${Buffer.concat(chunks)}` }),
      );
      reply.on("error", reject);
    });
    timer = setTimeout(() => {
      reject(new Error("timed out"));
      sent.destroy();
    }, milliseconds);
    sent.on("error", reject).end(body);
  }).finally(() => clearTimeout(timer));
}

function run([program, ...args], env, timeout) {
  return new Promise((resolve) => {
    execFile(program, args, { env: { ...process.env, ...env }, timeout }, (error, stdout, stderr) =>
      resolve({ exitCode: error ? 1 : 0, stdout, stderr: stderr || `${error?.message}` }),
    );
  });
}
