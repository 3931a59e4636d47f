// MLflow's artifact viewer blocks links to anchors, but lets a script scroll.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const heading = document.getElementById(link.getAttribute("href").slice(1));
    heading.tabIndex = -1;
    heading.style.outline = "none";
    heading.focus({ preventScroll: true });
    heading.scrollIntoView();
  });
}
