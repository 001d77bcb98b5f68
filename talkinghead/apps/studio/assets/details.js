// Gradio runs this with `element` in scope. It ties the plot to the video, and fetches exports.
const video = () => document.querySelector("#screen video");

function follow() {
  const svg = element.querySelector(".plot svg");
  if (!svg || !video()) return;
  const x = video().currentTime * svg.dataset.second;
  const scroller = svg.parentElement;
  svg.querySelector(".playhead").setAttribute("transform", `translate(${x})`);
  if (x < scroller.scrollLeft || x > scroller.scrollLeft + scroller.clientWidth) scroller.scrollLeft = x - 40;
  if (!video().paused) {
    cancelAnimationFrame(follow.next);
    follow.next = requestAnimationFrame(follow);
  }
}
// A video's events do not bubble, but they can be captured.
document.addEventListener("timeupdate", follow, true);

// An export is made on request. Unlike a plain link, this shows that it is under way, and why it failed.
async function save(link) {
  const mistake = element.querySelector(".mistake");
  mistake.hidden = true;
  link.ariaBusy = "true";
  try {
    const reply = await fetch(link.href);
    if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).detail ?? reply.statusText);
    const href = URL.createObjectURL(await reply.blob());
    Object.assign(document.createElement("a"), { href, download: link.download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    mistake.textContent = error.message;
    mistake.hidden = false;
  } finally {
    link.ariaBusy = null;
  }
}

element.addEventListener("click", (event) => {
  const link = event.target.closest("a[download]");
  const svg = event.target.closest(".plot svg");
  if (link) {
    event.preventDefault();
    if (!link.ariaBusy) save(link);
  } else if (svg && video()) {
    video().currentTime = (event.clientX - svg.getBoundingClientRect().left) / svg.dataset.second;
  } else if (event.target.matches("[data-copy]")) {
    // Off HTTPS and loopback there is no clipboard, and the selection has to do.
    const code = element.querySelector("code");
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(code.textContent);
  }
});
