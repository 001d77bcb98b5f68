// Gradio calls this as the page loads, and sends the server what it returns: the visitor's key, and their inputs.
() => {
  const KEY = "talkinghead.studio", KEEP_MS = 24 * 3600 * 1000;
  try {
    const { form, time } = JSON.parse(sessionStorage[KEY] ?? localStorage[KEY]);
    if (Date.now() - time < KEEP_MS) return [form.visitor, JSON.stringify(form)];
  } catch {}  // nothing is stored
  return ["", ""];
}
