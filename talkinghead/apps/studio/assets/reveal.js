// Gradio runs this with `element` and `watch` in scope. On a phone, an error or the video may be out of sight.
let shown = null;
const reveal = () => {
  const news = element.querySelector(".mistake, progress, video");
  if (news && news.tagName !== shown) element.scrollIntoView({ block: "nearest" });
  shown = news?.tagName;
};
watch("value", () => requestAnimationFrame(reveal));
reveal();
