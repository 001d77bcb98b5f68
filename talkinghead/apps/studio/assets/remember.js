// Gradio calls this with the inputs whenever one changes. A tab keeps its own, and a new tab starts from the last.
(...values) => {
  const form = Object.fromEntries(NAMES.map((name, index) => [name, values[index]]));
  if (!form.visitor) return;  // what was stored has yet to be put back
  for (const storage of ["sessionStorage", "localStorage"]) {
    try {
      window[storage]["talkinghead.studio"] = JSON.stringify({ form, time: Date.now() });
    } catch {}  // the browser is set to store nothing
  }
}
