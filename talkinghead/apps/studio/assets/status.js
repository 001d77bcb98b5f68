// Gradio runs this with `element` and `trigger` in scope. It asks how the video is coming along, with requests that
// each stand alone, so that a lost connection costs nothing but the wait.
const BUSY_MS = 400, IDLE_MS = 2000;
const AWAY = "The server does not answer. Trying again\u2026";

async function ask() {
  const box = element.querySelector("[data-visitor]");
  if (!box) return;
  const text = box.querySelector("p"), bar = box.querySelector("progress"), asked = box.dataset.version;
  try {
    const reply = await fetch(`/studio/news/${box.dataset.visitor}`, { signal: AbortSignal.timeout(30_000) });
    const news = await reply.json();
    // The inputs are put back as the page loads, and it then says which files are gone, or asks for a new token.
    if (reply.status === 401 || (reply.ok && news.run !== box.dataset.run)) return location.reload();
    if (!reply.ok) throw new Error(news.detail);
    if (asked !== box.dataset.version) return;
    if (String(news.version) !== asked) return trigger("select");
    if (bar || text.textContent === AWAY) text.textContent = news.text;
    if (bar && news.share) bar.value = news.share;
  } catch {
    text.textContent = AWAY;
  }
}

(async () => {
  while (element.isConnected) {
    await new Promise((wake) => setTimeout(wake, element.querySelector("progress") ? BUSY_MS : IDLE_MS));
    await ask();
  }
})();
