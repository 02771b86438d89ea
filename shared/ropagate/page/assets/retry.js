// Requests that outlast a busy service.

// Lambda's throttling reaches the browser as any of these.
const BUSY = [429, 500, 502, 503, 504];
const PAUSES_MS = [250, 750, 2000];

/** A POST is safe to repeat too, as its `request_id` makes it count once. */
export async function fetchWithRetries(url, options) {
  for (const pause of PAUSES_MS) {
    const reply = await fetch(url, options);
    if (!BUSY.includes(reply.status)) return reply;
    await new Promise((resume) => setTimeout(resume, pause * (0.5 + Math.random())));
  }
  return fetch(url, options);
}
