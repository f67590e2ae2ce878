// Talking to the server. Every address carries the token.

const token = new URLSearchParams(location.search).get("token") ?? "";
const TIMEOUT_MS = 30_000;

export const address = (path, query = {}) => `api/${path}?${new URLSearchParams({ ...query, token })}`;

export async function call(path, { query, method = "GET", body, timeout = TIMEOUT_MS } = {}) {
  let response;
  try {
    const headers = body && { "Content-Type": "application/json" };
    const signal = AbortSignal.timeout(timeout);
    response = await fetch(address(path, query), { method, headers, body: body && JSON.stringify(body), signal });
  } catch {
    throw new Error("The server does not answer. Check that its command and any SSH tunnel are still running.");
  }
  if (!response.ok) throw Object.assign(new Error(await response.text()), { isConflict: response.status === 409 });
  return response.json();
}
