// Gradio runs this with `element` and `watch` in scope. On a phone, an error or the video may be out of sight.
let shown = null;
const reveal = () => {
  const news = element.querySelector(".mistake, progress, video[autoplay]"), name = news && (news.src ?? news.tagName);
  if (news && name !== shown) element.scrollIntoView({ block: "nearest" });
  shown = name;
};
// The second frame is the first in which all that changed with it has its size.
watch("value", () => requestAnimationFrame(() => requestAnimationFrame(reveal)));
reveal();
