// Requests that outlast a busy service.

// Lambda's throttling reaches the browser as any of these.
const BUSY = [429, 500, 502, 503, 504];
const PAUSES_MS = [250, 750, 2000];

export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** A POST is safe to repeat too, as its `request_id` makes it count once. */
export async function fetchWithRetries(url, options) {
  for (const ms of PAUSES_MS) {
    const reply = await fetch(url, options);
    if (!BUSY.includes(reply.status)) return reply;
    await pause(ms * (0.5 + Math.random()));
  }
  return fetch(url, options);
}
